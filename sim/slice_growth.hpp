#pragma once

#include <array>
#include <cmath>

#include "sim/time.hpp"

namespace ramulus {

/// `exp(t / tau)` for times within one slice of about a millisecond, from two tables.
class SliceGrowth {
 public:
  static constexpr int slice_bits = 20;
  static constexpr Time slice = Time{1} << slice_bits;

  explicit SliceGrowth(Time tau) {
    for (std::size_t i = 0; i < fine_.size(); ++i) {
      fine_[i] = decay(-static_cast<Time>(i), tau);
      coarse_[i] = decay(-static_cast<Time>(i << table_bits), tau);
    }
  }

  /// The growth since the start of the slice that holds `time`.
  double operator()(Time time) const { return coarse_[(time >> table_bits) & mask] * fine_[time & mask]; }

 private:
  static constexpr int table_bits = slice_bits / 2;
  static constexpr Time mask = (1 << table_bits) - 1;

  std::array<double, 1 << table_bits> fine_{};
  std::array<double, 1 << table_bits> coarse_{};
};

}  // namespace ramulus
