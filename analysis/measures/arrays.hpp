#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <vector>

#include "sim/time.hpp"

// What all measures share; docs/measures.md defines them. They take plain arrays, simulated or recorded,
// and throw std::invalid_argument for any that they cannot use.

namespace ramulus::measures {

using Numbers = std::span<const double>;

/// Stands for a failure, or for what the data leave undefined.
inline constexpr double absent = std::numeric_limits<double>::quiet_NaN();

inline constexpr std::int64_t most_bins = 10'000'000;

inline void require(bool holds, const char* demand) {
  if (!holds) throw std::invalid_argument(demand);
}

/// Times are compared in whole ticks, so that rounding moves no spike across the edge of a bin.
inline Time ticks(double time_ms) {
  require(std::abs(time_ms) <= to_ms(longest_run), "times must be finite, and within 1e12 ms of 0");
  return from_ms(time_ms);
}

std::vector<Time> sorted_ticks(Numbers times_ms);

/// Bins of one width. Each holds its start and not its end. A last one that is not whole is left out.
class Bins {
 public:
  Bins(double start_ms, double stop_ms, double bin_ms);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Time edge(std::size_t bin) const { return start_ + static_cast<Time>(bin) * width_; }
  [[nodiscard]] Time start() const { return start_; }
  [[nodiscard]] Time stop() const { return edge(size_); }
  [[nodiscard]] bool holds(Time time) const { return time >= start() && time < stop(); }
  [[nodiscard]] std::size_t bin_of(Time time) const { return (time - start_) / width_; }

 private:
  Time start_;
  Time width_;
  std::size_t size_ = 0;
};

struct Histogram {
  std::vector<double> edges_ms;  ///< One more than there are bins.
  std::vector<std::int64_t> counts;

  explicit Histogram(const Bins& bins);
  /// The counts over the width of a bin, and over the number of cells or trials that they sum.
  [[nodiscard]] std::vector<double> rates_hz(std::size_t summed) const;
};

}  // namespace ramulus::measures
