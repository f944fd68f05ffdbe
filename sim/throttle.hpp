#pragma once

#include <chrono>
#include <ctime>

namespace ramulus {

/// A run may ask after every event, and would spend a tenth of its time reading a finer clock.
inline std::chrono::nanoseconds coarse_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Lets something happen ten times a second, however often it is asked.
class Throttle {
 public:
  /// True the first time, and then after each pause.
  bool is_due() {
    if (coarse_now() < next_) return false;
    start_pause();
    return true;
  }

  void start_pause() { next_ = coarse_now() + std::chrono::milliseconds(100); }

 private:
  std::chrono::nanoseconds next_{};
};

}  // namespace ramulus
