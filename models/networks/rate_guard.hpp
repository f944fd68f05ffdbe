#pragma once

#include "models/distribution.hpp"
#include "sim/archive.hpp"

namespace ramulus {

/// Tells activity that has run away from a burst. Spikes are counted in periods of 100 ms. An unbroken
/// stretch of periods above the limit has run away once it holds more spikes than the limit allows in a
/// second. That takes a second just above the limit, and less the higher the rate is.
class RateGuard {
 public:
  RateGuard() = default;
  RateGuard(double limit_hz, double cells) : most_per_second_(limit_hz * cells) {}

  [[nodiscard]] bool is_on() const { return most_per_second_ < infinity; }
  [[nodiscard]] bool ran_away() const { return ran_away_; }

  /// Takes the cells' spikes in order.
  void count(Time spike) {
    if (spike >= period_end_) {
      const bool unbroken = period_is_over_limit() && spike < period_end_ + period;
      earlier_spikes_ = unbroken ? earlier_spikes_ + period_spikes_ : 0;
      period_end_ = (spike / period + 1) * period;
      period_spikes_ = 0;
    }
    ++period_spikes_;
    judge();
  }

  /// The verdict is not saved, since a run may be resumed with a higher limit.
  void archive(Fields& row) {
    row.span("period_end", period_end_);
    row.count("period_spikes", period_spikes_);
    row.count("earlier_spikes", earlier_spikes_);
    if (row.loading()) judge();
  }

 private:
  static constexpr Time period = 100 * millisecond;

  [[nodiscard]] bool period_is_over_limit() const {
    return static_cast<double>(period_spikes_) * second / period > most_per_second_;
  }
  void judge() {
    if (period_is_over_limit() && static_cast<double>(earlier_spikes_ + period_spikes_) > most_per_second_)
      ran_away_ = true;
  }

  double most_per_second_ = infinity;
  Time period_end_ = 0;
  std::uint64_t period_spikes_ = 0;
  std::uint64_t earlier_spikes_ = 0;  // In the stretch that led up to this period.
  bool ran_away_ = false;
};

}  // namespace ramulus
