#include "sim/random.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "sim/vector_dispatch.hpp"

// Highway compiles the part between its namespace macros once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/random.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ramulus::HWY_NAMESPACE {

// Threefry-4x32 with twelve rounds, which pass BigCrush (Salmon et al. 2011). The constants are the paper's.
// Unlike Philox, it vectorises as it stands.
HWY_INLINE std::array<std::uint32_t, 4> scramble(std::uint64_t key, std::uint64_t subject,
                                                 std::uint32_t occasion_low, std::uint32_t occasion_high) {
  constexpr int turns[8][2] = {{10, 26}, {11, 21}, {13, 27}, {23, 5}, {6, 20}, {17, 11}, {25, 10}, {18, 20}};
  constexpr std::uint32_t parity = 0x1BD11BDA;
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  const std::array<std::uint32_t, 5> keys{low(key), low(key >> 32), 0, 0, parity ^ low(key) ^ low(key >> 32)};
  std::array words{occasion_low + keys[0], occasion_high + keys[1], low(subject), low(subject >> 32)};
#pragma GCC unroll 12
  for (std::uint32_t round = 0; round < 12; ++round) {
    const auto [a, b, c, d] = words;
    words = {a + b, std::rotl(d, turns[round % 8][1]) ^ (c + d), c + d,
             std::rotl(b, turns[round % 8][0]) ^ (a + b)};
    if (round % 4 != 3) continue;
    const std::uint32_t injection = round / 4 + 1;
    for (std::uint32_t word = 0; word < 4; ++word) words[word] += keys[(injection + word) % 5];
    words[3] += injection;
  }
  return words;
}

// The counters are independent, so the compiler runs one in each vector lane.
void fill_page(std::uint32_t* HWY_RESTRICT page, std::uint64_t key, std::uint64_t subject,
               std::uint64_t page_number) {
  constexpr std::uint32_t counters = std::tuple_size_v<Random::Page> / 4;
  const std::uint64_t first = page_number * counters;
  for (std::uint32_t i = 0; i < counters; ++i) {
    const auto words = scramble(key, subject, static_cast<std::uint32_t>(first) + i,
                                static_cast<std::uint32_t>(first >> 32));
    for (std::size_t word = 0; word < 4; ++word) page[word * counters + i] = words[word];
  }
}

}  // namespace ramulus::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ramulus {
namespace {

std::array<std::uint64_t, 2> draw(std::uint64_t key, std::uint64_t subject, std::uint64_t occasion) {
  const auto words = HWY_STATIC_DISPATCH(scramble)(key, subject, static_cast<std::uint32_t>(occasion),
                                                   static_cast<std::uint32_t>(occasion >> 32));
  return {std::uint64_t{words[0]} << 32 | words[1], std::uint64_t{words[2]} << 32 | words[3]};
}

double to_unit(std::uint64_t bits) { return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52; }

double box_muller(double radius, double turn) {
  return std::sqrt(-2 * std::log(radius)) * std::cos(2 * std::numbers::pi * turn);
}

}  // namespace

Random::Random(std::uint64_t seed, std::string_view purpose) : key_(draw(seed, purpose.size(), 0)[0]) {
  for (const char letter : purpose) key_ = draw(key_, static_cast<unsigned char>(letter), 1)[0];
}

Random Random::split(std::uint64_t number) const {
  Random narrower;
  narrower.key_ = draw(key_, number, ~std::uint64_t{0})[0];
  return narrower;
}

double Random::uniform(std::uint64_t subject, std::uint64_t occasion) const {
  return to_unit(draw(key_, subject, occasion)[0]);
}

double Random::normal(std::uint64_t subject, std::uint64_t occasion) const {
  const auto bits = draw(key_, subject, occasion);
  return box_muller(to_unit(bits[0]), to_unit(bits[1]));
}

void Random::fill(Page& page, std::uint64_t subject, std::uint64_t page_number) const {
  RAMULUS_VECTORISED(fill_page)(page.data(), key_, subject, page_number);
}

double RandomStream::normal() {
  const double radius = uniform();
  return box_muller(radius, uniform());
}

}  // namespace ramulus
#endif
