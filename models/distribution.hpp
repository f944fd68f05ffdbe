#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "sim/random.hpp"

namespace ramulus {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A parameter that is either one number or drawn for each thing that has it.
struct Distribution {
  enum class Shape : std::uint8_t { constant, uniform, normal, lognormal };

  Shape shape = Shape::constant;
  double low = 0;  ///< Every draw lies from `low` to `high`: those beyond are moved to the bound.
  double high = 0;
  double centre = 0;  ///< The mean of a normal, the median of a log-normal (which may be negative).
  double spread = 0;  ///< The standard deviation of a normal, or of a log-normal's logarithm.
  double step = 0;    ///< If positive, a uniform takes the values `low`, `low + step`, ... only.

  static Distribution constant(double value) { return {Shape::constant, value, value}; }
  static Distribution uniform(double from, double to) { return {Shape::uniform, from, to}; }

  [[nodiscard]] bool is_constant() const { return shape == Shape::constant; }

  /// A value that all but about 1% of draws stay below.
  [[nodiscard]] double usual_high() const {
    if (shape == Shape::normal) return std::clamp(centre + 2.3 * spread, low, high);
    return shape == Shape::lognormal ? std::clamp(centre * std::exp(2.3 * spread), low, high) : high;
  }

  /// `source` is a RandomStream, or a Random followed by its counters.
  template <class Source, class... Counters>
  [[nodiscard]] double draw(Source& source, Counters... counters) const {
    switch (shape) {
      case Shape::constant:
        return low;
      case Shape::uniform:
        if (step > 0) return low + step * std::floor(source.uniform(counters...) * steps());
        return low + (high - low) * source.uniform(counters...);
      case Shape::normal:
        return std::clamp(centre + spread * source.normal(counters...), low, high);
      case Shape::lognormal:
        break;
    }
    return std::clamp(centre * std::exp(spread * source.normal(counters...)), low, high);
  }

 private:
  [[nodiscard]] double steps() const { return std::floor((high - low) / step + 1e-9) + 1; }
};

}  // namespace ramulus
