#pragma once

#include <cmath>
#include <optional>
#include <span>

namespace ramulus {

/// `y = coefficient / x ^ exponent`.
struct PowerLaw {
  double coefficient = 1;
  double exponent = 0;

  [[nodiscard]] double operator()(double x) const { return coefficient / std::pow(x, exponent); }
};

/// By least squares on the logarithms. None unless all values are positive, and `x` has two that differ.
inline std::optional<PowerLaw> fit_power_law(std::span<const double> x, std::span<const double> y) {
  double mean_x = 0;
  double mean_y = 0;
  bool varies = false;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!(x[i] > 0 && y[i] > 0)) return std::nullopt;
    mean_x += std::log(x[i]) / static_cast<double>(x.size());
    mean_y += std::log(y[i]) / static_cast<double>(x.size());
    varies |= x[i] != x[0];
  }
  if (!varies) return std::nullopt;
  double products = 0;
  double squares = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    products += (std::log(x[i]) - mean_x) * (std::log(y[i]) - mean_y);
    squares += std::pow(std::log(x[i]) - mean_x, 2);
  }
  const double slope = products / squares;
  return PowerLaw{std::exp(mean_y - slope * mean_x), -slope};
}

}  // namespace ramulus
