#pragma once

#include <chrono>

#include "scenarios/run/run.hpp"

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
  bool on_terminal_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace ramulus
