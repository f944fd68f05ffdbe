#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace ramulus {

/// Threefry-4x32 with twelve rounds, which pass BigCrush (Salmon et al. 2011). The constants are the paper's.
/// Unlike Philox, it vectorises as it stands. It is inlined, to take on the instruction set of its caller.
[[gnu::always_inline]] inline std::array<std::uint32_t, 4> threefry(std::uint64_t key, std::uint64_t subject,
                                                                    std::uint32_t occasion_low,
                                                                    std::uint32_t occasion_high) {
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

}  // namespace ramulus
