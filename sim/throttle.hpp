#pragma once

#include <chrono>
#include <ctime>

namespace ramulus {

/// Lets something happen ten times a second, however often it is asked.
class Throttle {
 public:
  /// True the first time, and then after each pause.
  bool is_due() {
    if (now() < next_) return false;
    start_pause();
    return true;
  }

  void start_pause() { next_ = now() + std::chrono::milliseconds(100); }

 private:
  // A run may ask after every event, and would spend a tenth of its time reading a finer clock.
  static std::chrono::nanoseconds now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  std::chrono::nanoseconds next_{};
};

}  // namespace ramulus
