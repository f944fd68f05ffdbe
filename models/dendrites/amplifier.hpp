#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <variant>
#include <vector>

// Each curve is written once, for any kind of number: the event engine gives it a double, and training on
// trees a vector of examples. `slopes` are its derivatives, by the level and then by each member in turn.
// Both are always inlined, so that they take on the instruction set of their caller.

namespace ramulus {

template <class Number>
struct Linear {
  [[gnu::always_inline]] Number operator()(const Number& level) const { return level; }
  [[nodiscard, gnu::always_inline]] std::array<Number, 1> slopes(const Number& /*level*/,
                                                                 const Number& /*output*/) const {
    return {1};
  }
};

template <class Number>
struct Quadratic {
  Number c = 1;

  [[gnu::always_inline]] Number operator()(const Number& level) const { return level + c * level * level; }
  [[nodiscard, gnu::always_inline]] std::array<Number, 2> slopes(const Number& level,
                                                                 const Number& /*output*/) const {
    return {1 + 2 * c * level, level * level};
  }
};

template <class Number>
struct Sigmoid {
  Number height = 1;
  Number slope = 1;
  Number midpoint = 0;

  [[gnu::always_inline]] Number operator()(const Number& level) const {
    using std::exp;
    return height / (1 + exp(slope * (midpoint - level)));
  }
  [[nodiscard, gnu::always_inline]] std::array<Number, 4> slopes(const Number& level,
                                                                 const Number& output) const {
    const Number share = output / height;
    const Number bell = output * (1 - share);
    return {bell * slope, share, bell * (level - midpoint), 0 - bell * slope};
  }
};

/// A sum of three shapes, whose shares can make it straight, rectifying, even or S-shaped.
template <class Number>
struct Mixed {
  Number linear = 0.1;
  Number rectifying = 0.9;
  Number saturating = 0;

  [[gnu::always_inline]] Number operator()(const Number& level) const {
    using std::abs, std::fmax;
    return linear * level + rectifying * fmax(level, 0) + saturating * level / (1 + abs(level));
  }
  [[nodiscard, gnu::always_inline]] std::array<Number, 4> slopes(const Number& level,
                                                                 const Number& /*output*/) const {
    using std::abs, std::fmax;
    const Number damping = 1 / (1 + abs(level));
    return {linear + rectifying * (level > 0) + saturating * damping * damping, level, fmax(level, 0),
            level * damping};
  }
};

using LinearAmplifier = Linear<double>;
using QuadraticAmplifier = Quadratic<double>;
using SigmoidAmplifier = Sigmoid<double>;
using MixedAmplifier = Mixed<double>;

/// Straight lines between points, and flat beyond the first and the last. It cannot be trained.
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
using Amplifier =
    std::variant<LinearAmplifier, QuadraticAmplifier, SigmoidAmplifier, MixedAmplifier, TableAmplifier>;

/// How much the output rises when the level goes from `before` to `before + rise`.
inline double amplify(const Amplifier& amplifier, double before, double rise) {
  return std::visit([&](const auto& curve) { return curve(before + rise) - curve(before); }, amplifier);
}

}  // namespace ramulus
