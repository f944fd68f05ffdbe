#include "models/trees/curves.hpp"

#include "sim/vector_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/trees/curves.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ramulus::trees::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, tile> floats;
constexpr std::size_t lanes = hn::MaxLanes(floats);

// A vector of examples that reads like one number, as the amplifiers' formulas need.
struct Number {
  hn::Vec<decltype(floats)> all;

  Number(hn::Vec<decltype(floats)> vector) : all(vector) {}
  Number(float value = 0) : all(hn::Set(floats, value)) {}
  Number(int value) : Number(static_cast<float>(value)) {}
  Number(const Row& row, std::size_t lane) : all(hn::Load(floats, row.data() + lane)) {}
  void store(Row& row, std::size_t lane) const { hn::Store(all, floats, row.data() + lane); }
  [[nodiscard]] float total() const { return hn::GetLane(hn::SumOfLanes(floats, all)); }
};

inline Number operator+(const Number& a, const Number& b) { return hn::Add(a.all, b.all); }
inline Number operator-(const Number& a, const Number& b) { return hn::Sub(a.all, b.all); }
inline Number operator*(const Number& a, const Number& b) { return hn::Mul(a.all, b.all); }
inline Number operator/(const Number& a, const Number& b) { return hn::Div(a.all, b.all); }
// Comparisons give 1 or 0.
inline Number operator>(const Number& a, const Number& b) {
  return hn::IfThenElseZero(hn::Gt(a.all, b.all), hn::Set(floats, 1));
}
inline Number same(const Number& a, const Number& b) {
  return hn::IfThenElseZero(hn::Eq(a.all, b.all), hn::Set(floats, 1));
}
inline Number abs(const Number& a) { return hn::Abs(a.all); }
inline Number fmax(const Number& a, const Number& b) { return hn::Max(a.all, b.all); }
inline Number log(const Number& a) { return hn::Log(floats, a.all); }
inline Number exp(const Number& a) {
  constexpr float largest = 80;  // Still finite.
  return hn::Exp(floats, hn::Min(hn::Set(floats, largest), a.all));
}

const float* shape_of(const Model& model, std::uint32_t unit) {
  return &model.values[Part::amplifiers][unit * shape_size];
}

[[gnu::flatten]] void amplify(const Model& model, Layer layer, const Row* levels, Row* outputs) {
  for (std::uint32_t unit = layer.first; unit < layer.end; ++unit) {
    with_amplifier<Number>(layer.curve, shape_of(model, unit), [&](const auto& amplifier) {
      for (std::size_t lane = 0; lane < tile; lane += lanes)
        amplifier({levels[unit], lane}).store(outputs[unit], lane);
    });
  }
}

template <bool with_shape>
HWY_INLINE void unit_back(const auto& amplifier, const Row& pulls, const Row& outputs, Row& levels,
                          float* shape_gradient) {
  std::array<Number, shape_size> sums;
  for (std::size_t lane = 0; lane < tile; lane += lanes) {
    const Number pull(pulls, lane);
    const auto slopes = amplifier.slopes({levels, lane}, {outputs, lane});
    (pull * slopes[0]).store(levels, lane);
    for (std::size_t i = 1; i < slopes.size(); ++i) sums[i - 1] = sums[i - 1] + pull * slopes[i];
  }
  if constexpr (with_shape) {
    for (std::size_t i = 0; i < shape_size; ++i) shape_gradient[i] = sums[i].total();
  }
}

[[gnu::flatten]] void amplify_back(const Model& model, Layer layer, const Row* pulls, const Row* outputs,
                                   Row* levels, float* shape_gradient) {
  for (std::uint32_t unit = layer.first; unit < layer.end; ++unit) {
    with_amplifier<Number>(layer.curve, shape_of(model, unit), [&](const auto& amplifier) {
      if (shape_gradient == nullptr)
        return unit_back<false>(amplifier, pulls[unit], outputs[unit], levels[unit], nullptr);
      unit_back<true>(amplifier, pulls[unit], outputs[unit], levels[unit],
                      shape_gradient + unit * shape_size);
    });
  }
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
  Number loss;
  Number wrong;
  for (std::size_t lane = 0; lane < tile; lane += lanes) {
    const Number label(labels, lane);
    const Number live = label > -1;
    Number highest(outputs[0], lane);
    for (const Row& output : outputs) highest = fmax(highest, {output, lane});
    Number log_sum;
    if (objective.loss == Loss::softmax) {
      for (const Row& output : outputs) log_sum = log_sum + exp(Number(output, lane) - highest);
      log_sum = highest + log(log_sum);
    }
    for (std::uint32_t index = 0; index < outputs.size(); ++index) {
      const Number level(outputs[index], lane);
      const Number target = same(label, static_cast<float>(index));
      const Number counts = objective.only_output.value_or(index) == index ? live : 0;
      const Term term = term_of(objective.loss, level, target, log_sum);
      (counts * objective.scale * term.pull).store(pulls[index], lane);
      loss = loss + live * term.loss;
      wrong = wrong + target * (highest > level);
    }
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
