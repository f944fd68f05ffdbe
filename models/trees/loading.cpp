#include <algorithm>
#include <cstring>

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
  const auto width = static_cast<int>(examples.width);
  const auto height = static_cast<int>(examples.inputs) / width;
  std::fill_n(to, examples.inputs, Value{0});
  for (int y = std::max(shown.down, 0); y < height + std::min(shown.down, 0); ++y) {
    std::copy_n(from + (y - shown.down) * width + std::max(-shown.right, 0), width - std::abs(shown.right),
                to + y * width + std::max(shown.right, 0));
  }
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

// Up to 16 consecutive values of each lane's example become a row for each of those inputs.
template <class Value>
HWY_INLINE void transpose(const std::array<const Value*, tile>& lanes, std::size_t first, std::size_t count,
                          float* HWY_RESTRICT rows) {
  alignas(Row) std::array<Value, tile * tile> square;
  alignas(Row) std::array<Value, tile * tile> other;
  if (count < tile) square.fill(0);
  for (std::size_t lane = 0; lane < tile; ++lane) {
    std::memcpy(&square[lane * tile], lanes[lane] + first, count * sizeof(Value));
  }
  for (int twice = 0; twice < 2; ++twice) {
    riffle(square.data(), other.data());
    riffle(other.data(), square.data());
  }
  for (std::size_t i = 0; i < count * tile; ++i) rows[i] = square[i];
}

template <class Value>
void load_values(const Examples& examples, const Value* values, const Scaling& scaling,
                 std::span<const Showing> shown, Row* HWY_RESTRICT inputs) {
  const std::size_t count = examples.inputs;
  const std::size_t own = std::min(tile, shown.size());
  constexpr std::size_t turns = sizeof(Row) / (tile * sizeof(Value));  // Squares to a line of the cache.
  thread_local std::vector<Value> moved;
  std::array<const Value*, tile> lanes{};
  Row means;
  Row factors;
  for (std::size_t lane = 0; lane < tile; ++lane) {
    const Showing showing = shown[std::min(lane, own - 1)];
    lanes[lane] = values + showing.row * count;
    const auto standard = scaling.by_example ? examples.standards[showing.row] : Examples::Standard{};
    means[lane] = standard.mean;
    factors[lane] = standard.factor;
    if (showing.right == 0 && showing.down == 0) continue;
    moved.resize(tile * count);
    copy_moved(examples, lanes[lane], showing, &moved[lane * count]);
    lanes[lane] = &moved[lane * count];
  }
  // Shuffled examples are never in the cache, so the next ones are fetched while these are turned.
  const auto coming = shown.subspan(own, std::min(tile, shown.size() - own));
  for (const Showing& next : coming) __builtin_prefetch(&examples.standards[next.row]);
  for (std::size_t first = 0; first < count; first += tile) {
    for (std::size_t lane = first / tile % turns; lane < coming.size(); lane += turns)
      __builtin_prefetch(values + coming[lane].row * count + first);
    auto* rows = reinterpret_cast<float*>(inputs + first);
    first + tile <= count ? transpose(lanes, first, tile, rows)
                          : transpose(lanes, first, count - first, rows);
    for (std::size_t input = first; input < std::min(first + tile, count); ++input) {
      const float factor = scaling.factors[input];
      const float shift = scaling.shifts[input];
#pragma GCC unroll 2  // Unrolled whole, it would not be vectorised.
      for (std::size_t lane = 0; lane < tile; ++lane)
        inputs[input][lane] = (inputs[input][lane] - means[lane]) * factors[lane] * factor + shift;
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
