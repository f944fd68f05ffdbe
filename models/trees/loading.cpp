#include <algorithm>
#include <bit>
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

// Values are turned four bytes at a time, so a word holds one float or four pixels.
using Word = std::uint32_t;
struct alignas(Row) Words : std::array<Word, tile> {};

// Word `w` of each lane's example goes to that lane of `words[w]`.
HWY_INLINE void turn(const std::array<const void*, tile>& lanes, std::size_t bytes,
                     Words* HWY_RESTRICT words) {
  const std::size_t whole = bytes / sizeof(Word);
  for (std::size_t w = 0; w < whole; ++w) {
    for (std::size_t lane = 0; lane < tile; ++lane)
      std::memcpy(&words[w][lane], static_cast<const Word*>(lanes[lane]) + w, sizeof(Word));
  }
  for (std::size_t lane = 0; lane < tile; ++lane)
    std::memcpy(&words[whole][lane], static_cast<const Word*>(lanes[lane]) + whole, bytes % sizeof(Word));
}

template <class Value>
HWY_INLINE float value_in(Word word, std::size_t place) {
  if constexpr (std::is_same_v<Value, float>) return std::bit_cast<float>(word);
  static_assert(std::endian::native == std::endian::little);
  return static_cast<float>(static_cast<std::int32_t>(word >> (8 * static_cast<Word>(place)) & 0xFF));
}

template <class Value>
void load_values(const Examples& examples, const Value* values, const Scaling& scaling,
                 std::span<const Showing> shown, Row* HWY_RESTRICT inputs) {
  const std::size_t count = examples.inputs;
  const std::size_t own = std::min(tile, shown.size());
  constexpr std::size_t per_word = sizeof(Word) / sizeof(Value);
  constexpr std::size_t per_line = sizeof(Row) / sizeof(Value);  // Of the cache.
  thread_local std::vector<Value> moved;
  thread_local std::vector<Words> words;
  std::array<const void*, tile> lanes{};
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
    copy_moved(examples, values + showing.row * count, showing, &moved[lane * count]);
    lanes[lane] = &moved[lane * count];
  }
  // Shuffled examples are never in the cache, so the next ones are fetched while these are turned.
  const auto coming = shown.subspan(own, std::min(tile, shown.size() - own));
  for (const Showing& next : coming) __builtin_prefetch(&examples.standards[next.row]);
  words.resize(count / per_word + 1);
  turn(lanes, count * sizeof(Value), words.data());
  const Words* turned = words.data();
  for (std::size_t first = 0; first < count; first += per_line) {
    for (const Showing& next : coming) __builtin_prefetch(values + next.row * count + first);
    for (std::size_t input = first; input < std::min(first + per_line, count); ++input) {
      const float factor = scaling.factors[input];
      const float shift = scaling.shifts[input];
#pragma GCC unroll 2  // Unrolled whole, it would not be vectorised.
      for (std::size_t lane = 0; lane < tile; ++lane) {
        const float value = value_in<Value>(turned[input / per_word][lane], input % per_word);
        inputs[input][lane] = (value - means[lane]) * factors[lane] * factor + shift;
      }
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
