#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "sim/throttle.hpp"

namespace ramulus {

/// When a run saves itself. Left to itself, it spends at most a hundredth of the run's time on that. Within
/// that bound a kill costs a twentieth of the run so far, though 5 s at least and 5 minutes at most.
class SaveSchedule {
 public:
  using Seconds = std::chrono::duration<double>;

  explicit SaveSchedule(std::optional<double> every_seconds, Seconds now = coarse_now())
      : fixed_(every_seconds), began_(now) {
    rest_after({}, now);
  }

  [[nodiscard]] bool is_due(Seconds now = coarse_now()) const { return now >= next_; }

  /// `cost` is what the last save took, or a guess at the first.
  void rest_after(Seconds cost, Seconds now = coarse_now()) {
    const Seconds usual = std::clamp((now - began_) / 20, Seconds(5), Seconds(300));
    next_ = now + fixed_.value_or(std::max(usual, 100 * cost));
  }

 private:
  std::optional<Seconds> fixed_;
  Seconds began_;
  Seconds next_{};
};

}  // namespace ramulus
