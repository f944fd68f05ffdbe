#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace ramulus {

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) std::fputs("\033[K", stderr);
}

void ProgressBar::show(const Progress& progress) {
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  constexpr int width = 24;
  // The cursor is left at the start, so that a message overwrites the bar.
  fmt::print(stderr, "[{:<{}}] {:3.0f}%  {:.1f} s  {:.20}\033[K\r",
             std::string(static_cast<std::size_t>(progress.fraction * width), '#'), width,
             100 * progress.fraction, to_ms(progress.now) / 1000, progress.step);
}

}  // namespace ramulus
