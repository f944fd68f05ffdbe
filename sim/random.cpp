#include "sim/random.hpp"

#include <cmath>
#include <numbers>

#include "sim/threefry.hpp"
#include "sim/vector_dispatch.hpp"

// Highway compiles the part between its namespace macros once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/random.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ramulus::HWY_NAMESPACE {

// The counters are independent, so the compiler runs one in each vector lane.
void fill_page(std::uint32_t* HWY_RESTRICT page, std::uint64_t key, std::uint64_t subject,
               std::uint64_t page_number) {
  constexpr std::uint32_t counters = std::tuple_size_v<Random::Page> / 4;
  const std::uint64_t first = page_number * counters;
  for (std::uint32_t i = 0; i < counters; ++i) {
    const auto words = threefry(key, subject, static_cast<std::uint32_t>(first) + i,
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
  const auto words = threefry(key, subject, static_cast<std::uint32_t>(occasion),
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
