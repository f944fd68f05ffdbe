#pragma once

#include <chrono>

#include "scenarios/run/run.hpp"
#include "sim/throttle.hpp"

namespace ramulus {

/// One line on standard error, if that is a terminal. It is wiped when the bar goes.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(const Progress& progress);

 private:
  std::string time_left(double done);

  bool on_terminal_;
  Throttle draws_;
  std::optional<std::pair<double, std::chrono::steady_clock::time_point>> start_;
};

}  // namespace ramulus
