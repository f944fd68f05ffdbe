#include <algorithm>
#include <cmath>

#include "models/trees/examples.hpp"
#include "sim/vector_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/trees/loading.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// These are plain loops, which the compiler vectorises for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace ramulus::trees::HWY_NAMESPACE {

// What moves in from outside the image is 0.
template <class Value>
void copy_moved(const Examples& examples, const Value* from, Showing shown, Value* to) {
  if (shown.right == 0 && shown.down == 0) return void(std::copy_n(from, examples.inputs, to));
  const auto width = static_cast<int>(examples.width);
  const auto height = static_cast<int>(examples.inputs) / width;
  std::fill_n(to, examples.inputs, Value{0});
  for (int y = std::max(shown.down, 0); y < height + std::min(shown.down, 0); ++y) {
    std::copy_n(from + (y - shown.down) * width + std::max(-shown.right, 0), width - std::abs(shown.right),
                to + y * width + std::max(shown.right, 0));
  }
}

// The mean, and one over the deviation. A blank example becomes all zero.
template <class Value>
std::pair<float, float> moments_of(const Value* values, std::size_t count) {
  using Sum = std::conditional_t<std::is_integral_v<Value>, std::uint32_t, double>;
  Sum sum = 0;
  Sum squares = 0;
  for (std::size_t i = 0; i < count; ++i) {
    sum += values[i];
    squares += static_cast<Sum>(values[i]) * values[i];
  }
  const double mean = sum / static_cast<double>(count);
  const double variance = squares / static_cast<double>(count) - mean * mean;
  return {mean, variance > 0 ? 1 / std::sqrt(variance) : 0};
}

// Four of these transpose a square of 16 by 16.
template <class Value>
HWY_INLINE void riffle(const Value* HWY_RESTRICT from, Value* HWY_RESTRICT to) {
  constexpr std::size_t half = tile * tile / 2;
  for (std::size_t i = 0; i < half; ++i) {
    to[2 * i] = from[i];
    to[2 * i + 1] = from[half + i];
  }
}

template <class Value>
void load_values(const Examples& examples, const Value* values, const Scaling& scaling,
                 std::span<const Showing> shown, Row* HWY_RESTRICT inputs) {
  const std::size_t count = examples.inputs;
  thread_local std::vector<Value> storage;
  storage.resize(tile * count + tile);  // The last square may reach past the end.
  Value* const staged = storage.data();
  Row means{};
  Row factors{};
  factors.fill(1);
  for (const Showing& coming : shown) {
    for (std::size_t i = 0; i < count; i += sizeof(Row) / sizeof(Value))
      __builtin_prefetch(values + coming.row * count + i);
  }
  for (std::size_t lane = 0; lane < tile; ++lane) {
    const Showing showing = shown[std::min(lane, shown.size() - 1)];
    copy_moved(examples, values + showing.row * count, showing, staged + lane * count);
    if (scaling.by_example) std::tie(means[lane], factors[lane]) = moments_of(staged + lane * count, count);
  }

  for (std::size_t first = 0; first < count; first += tile) {
    alignas(Row) std::array<std::array<Value, tile * tile>, 2> squares;
    for (std::size_t lane = 0; lane < tile; ++lane)
      std::copy_n(staged + lane * count + first, tile, &squares[0][lane * tile]);
    for (std::size_t turn = 0; turn < 4; ++turn)
      riffle(squares[turn % 2].data(), squares[1 - turn % 2].data());
    const Value* next = squares[0].data();
    for (std::size_t input = first; input < std::min(first + tile, count); ++input, next += tile) {
      const float factor = scaling.factors[input];
      const float shift = scaling.shifts[input];
#pragma GCC unroll 1  // Unrolled first, it would not be vectorised.
      for (std::size_t lane = 0; lane < tile; ++lane)
        inputs[input][lane] = (next[lane] - means[lane]) * factors[lane] * factor + shift;
    }
  }
}

void load_tile(const Examples& examples, const Scaling& scaling, std::span<const Showing> shown,
               Row* inputs) {
  if (const auto* bytes = std::get_if<std::vector<std::uint8_t>>(&examples.values))
    return load_values(examples, bytes->data(), scaling, shown, inputs);
  load_values(examples, std::get<std::vector<float>>(examples.values).data(), scaling, shown, inputs);
}

}  // namespace ramulus::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ramulus::trees {

void load_tile(const Examples& examples, const Scaling& scaling, std::span<const Showing> shown,
               Row* inputs) {
  RAMULUS_VECTORISED(load_tile)(examples, scaling, shown, inputs);
}

}  // namespace ramulus::trees
#endif
