#include "models/trees/curves.hpp"

#include <numbers>

#include "sim/vector_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/trees/curves.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "models/trees/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace ramulus::trees::HWY_NAMESPACE {

// A tile's examples, which read like one number, as the amplifiers' formulas need. Its vectors take each
// step side by side, so that one works while another waits.
struct Number {
  Vector parts[vectors];

  Number(float value = 0) {
    for (Vector& part : parts) part = hn::Set(floats, value);
  }
  Number(int value) : Number(static_cast<float>(value)) {}
  Number(const Row& row) {
    for (std::size_t v = 0; v < vectors; ++v) parts[v] = load(row, v);
  }
  void store(Row& row) const {
    for (std::size_t v = 0; v < vectors; ++v) HWY_NAMESPACE::store(parts[v], row, v);
  }
  [[nodiscard]] float total() const {
    Row row;
    store(row);
    Narrow sum = load_narrow(row, 0);
    for (std::size_t v = 1; v < narrow_vectors; ++v) sum = hn::Add(sum, load_narrow(row, v));
    return HWY_NAMESPACE::total(sum);
  }
};

inline Number each(const auto& operation, const auto&... operands) {
  Number result;
  for (std::size_t v = 0; v < vectors; ++v) result.parts[v] = operation(operands.parts[v]...);
  return result;
}

// clang-format off
using N = const Number&;
inline Number operator+(N a, N b) { return each([](Vector x, Vector y) { return hn::Add(x, y); }, a, b); }
inline Number operator-(N a, N b) { return each([](Vector x, Vector y) { return hn::Sub(x, y); }, a, b); }
inline Number operator*(N a, N b) { return each([](Vector x, Vector y) { return hn::Mul(x, y); }, a, b); }
inline Number operator/(N a, N b) { return each([](Vector x, Vector y) { return hn::Div(x, y); }, a, b); }
inline Number fmax(N a, N b) { return each([](Vector x, Vector y) { return hn::Max(x, y); }, a, b); }
inline Number fmin(N a, N b) { return each([](Vector x, Vector y) { return hn::Min(x, y); }, a, b); }
inline Number fma(N a, N b, N c) { return each([](auto... xyz) { return hn::MulAdd(xyz...); }, a, b, c); }
inline Number abs(N a) { return each([](Vector x) { return hn::Abs(x); }, a); }
inline Number log(N a) { return each([](Vector x) { return hn::Log(floats, x); }, a); }
// Comparisons give 1 or 0.
inline Vector one_if(hn::Mask<decltype(floats)> holds) { return hn::IfThenElseZero(holds, hn::Set(floats, 1)); }
inline Number operator>(N a, N b) { return each([](Vector x, Vector y) { return one_if(x > y); }, a, b); }
inline Number same(N a, N b) { return each([](Vector x, Vector y) { return one_if(x == y); }, a, b); }
// clang-format on

// Highway's own takes twice as long, for a range and a last bit that training has no use for.
// With x = n ln 2 + r, this is a series in r times 2ⁿ.
inline Number exp(const Number& power) {
  constexpr float widest = 80;
  constexpr float rounder =
      0x1.8p23F + 127;  // Adding it leaves n + 127, a float's exponent, in the low bits.
  const Number x = fmax(-widest, fmin(widest, power));
  const Number marked = fma(x, std::numbers::log2e_v<float>, rounder);
  const Number r = fma(marked - rounder, -std::numbers::ln2_v<float>, x);
  Number series = 1 / 720.0F;
  for (const float term : {1 / 120.0F, 1 / 24.0F, 1 / 6.0F, 0.5F, 1.0F, 1.0F}) series = fma(series, r, term);
  const auto two_to_n = [](Vector bits) {
    return hn::BitCast(floats,
                       hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<decltype(floats)>(), bits)));
  };
  return series * each(two_to_n, marked);
}

const float* shape_of(const Model& model, std::uint32_t unit) {
  return &model.values[Part::amplifiers][unit * shape_size];
}

[[gnu::flatten]] void amplify(const Model& model, Layer layer, const Row* levels, Row* outputs) {
  for (std::uint32_t unit = layer.first; unit < layer.end; ++unit) {
    with_amplifier<Number>(layer.curve, shape_of(model, unit),
                           [&](const auto& amplifier) { amplifier(levels[unit]).store(outputs[unit]); });
  }
}

template <bool with_shape>
[[gnu::flatten]] void layer_back(const Model& model, Layer layer, const Row* pulls, const Row* outputs,
                                 Row* levels, float* shape_gradient) {
  for (std::uint32_t unit = layer.first; unit < layer.end; ++unit) {
    with_amplifier<Number>(layer.curve, shape_of(model, unit), [&](const auto& amplifier) {
      const auto slopes = amplifier.slopes(levels[unit], outputs[unit]);
      (pulls[unit] * slopes[0]).store(levels[unit]);
      for (std::size_t i = 1; with_shape && i < slopes.size(); ++i)
        shape_gradient[unit * shape_size + i - 1] = (pulls[unit] * slopes[i]).total();
    });
  }
}

void amplify_back(const Model& model, Layer layer, const Row* pulls, const Row* outputs, Row* levels,
                  float* shape_gradient) {
  const auto back = shape_gradient == nullptr ? layer_back<false> : layer_back<true>;
  back(model, layer, pulls, outputs, levels, shape_gradient);
}

struct Term {
  Number loss;
  Number pull;
};

// One output's part in the loss. `log_sum` is that of the exponentials of all outputs.
inline Term term_of(Loss loss, const Number& level, const Number& target, const Number& log_sum) {
  if (loss == Loss::softmax) return {target * (log_sum - level), exp(level - log_sum) - target};
  const Sigmoid<Number> sigmoid{1, 1, 0};
  const Number output = sigmoid(level);
  const Number error = output - target;
  if (loss == Loss::quadratic) return {error * error, 2 * error * sigmoid.slopes(level, output)[0]};
  // In this form it holds for an output that has rounded to 0 or 1.
  return {fmax(level, 0) - target * level - log(fmax(output, 1 - output)), error};
}

[[gnu::flatten]] Score judge(const Objective& objective, const Row& labels, std::span<const Row> outputs,
                             Row* pulls) {
  const Number live = Number(labels) > -1;
  Number highest = outputs[0];
  for (const Row& output : outputs) highest = fmax(highest, output);
  Number log_sum;
  if (objective.loss == Loss::softmax) {
    for (const Row& output : outputs) log_sum = log_sum + exp(output - highest);
    log_sum = highest + log(log_sum);
  }
  Number loss;
  Number wrong;
  for (std::uint32_t index = 0; index < outputs.size(); ++index) {
    const Number target = same(labels, static_cast<float>(index));
    const Term term = term_of(objective.loss, outputs[index], target, log_sum);
    const float scale = objective.only_output.value_or(index) == index ? objective.scale : 0;
    (live * scale * term.pull).store(pulls[index]);
    loss = loss + live * term.loss;
    wrong = wrong + target * (highest > outputs[index]);
  }
  return {loss.total(), wrong.total()};
}

const Curves& curves() {
  static constexpr Curves all{amplify, amplify_back, judge};
  return all;
}

}  // namespace ramulus::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ramulus::trees {

const Curves& curves() { return RAMULUS_VECTORISED(curves)(); }

}  // namespace ramulus::trees
#endif
