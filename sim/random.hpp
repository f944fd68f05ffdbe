#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ramulus {

/// Counter-based randomness. A draw is a pure function of the seed, its purpose and two counters,
/// so no draw depends on which others were made, or on which thread.
class Random {
 public:
  Random() = default;
  Random(std::uint64_t seed, std::string_view purpose);

  /// An independent source for a narrower purpose.
  [[nodiscard]] Random split(std::string_view purpose) const { return {key_, purpose}; }
  [[nodiscard]] Random split(std::uint64_t number) const;

  /// Uniform on the open interval (0, 1).
  [[nodiscard]] double uniform(std::uint64_t subject, std::uint64_t occasion = 0) const;
  [[nodiscard]] double normal(std::uint64_t subject, std::uint64_t occasion = 0) const;

  /// Bulk draws come in pages, which are computed with vector instructions.
  using Page = std::array<std::uint32_t, 128>;
  void fill(Page& page, std::uint64_t subject, std::uint64_t page_number) const;

 private:
  std::uint64_t key_ = 0;
};

/// The draws for one subject, one after another.
class RandomStream {
 public:
  explicit RandomStream(Random random, std::uint64_t subject = 0) : random_(random), subject_(subject) {}

  std::uint32_t word() {
    if (used_ == page_.size()) {
      random_.fill(page_, subject_, pages_++);
      used_ = 0;
    }
    return page_[used_++];
  }
  /// Uniform on the open interval (0, 1), in steps of 2^-32.
  double uniform() { return (word() + 0.5) * 0x1p-32; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double normal();
  /// One of 0 .. count - 1.
  std::uint32_t below(std::uint32_t count) {
    return static_cast<std::uint32_t>((std::uint64_t{word()} * count) >> 32);
  }

 private:
  Random random_;
  std::uint64_t subject_;
  std::uint64_t pages_ = 0;
  Random::Page page_{};
  std::size_t used_ = page_.size();
};

}  // namespace ramulus
