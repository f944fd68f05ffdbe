#pragma once

#include <algorithm>
#include <cmath>
#include <variant>
#include <vector>

namespace ramulus {

struct LinearAmplifier {
  double operator()(double level) const { return level; }
};

struct QuadraticAmplifier {
  double c = 1;

  double operator()(double level) const { return level + c * level * level; }
};

struct SigmoidAmplifier {
  double height = 1;
  double slope = 1;
  double midpoint = 0;

  double operator()(double level) const { return height / (1 + std::exp(-slope * (level - midpoint))); }
};

/// Straight lines between points, and flat beyond the first and the last.
struct TableAmplifier {
  std::vector<double> input;  ///< Strictly rising, and not empty.
  std::vector<double> output;

  double operator()(double level) const {
    const auto above = static_cast<std::size_t>(std::ranges::upper_bound(input, level) - input.begin());
    if (above == 0) return output.front();
    if (above == input.size()) return output.back();
    return std::lerp(output[above - 1], output[above],
                     (level - input[above - 1]) / (input[above] - input[above - 1]));
  }
};

/// What a segment puts out for its level, both in mV.
using Amplifier = std::variant<LinearAmplifier, QuadraticAmplifier, SigmoidAmplifier, TableAmplifier>;

/// How much the output rises when the level goes from `before` to `before + rise`.
inline double amplify(const Amplifier& amplifier, double before, double rise) {
  return std::visit([&](const auto& curve) { return curve(before + rise) - curve(before); }, amplifier);
}

}  // namespace ramulus
