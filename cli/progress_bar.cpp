#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace ramulus {

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) std::fputs("\033[K", stderr);
}

// Counts from the first call, since resumed work does not start at nought.
std::string ProgressBar::time_left(double done) {
  const auto now = std::chrono::steady_clock::now();
  if (!start_) start_ = {done, now};
  const double seconds = std::chrono::duration<double>(now - start_->second).count();
  if (seconds < 1 || done <= start_->first) return "";
  const auto left = static_cast<long>(seconds * (1 - done) / (done - start_->first));
  return fmt::format("{}:{:02} left  ", left / 60, left % 60);
}

void ProgressBar::show(const Progress& progress) {
  if (!on_terminal_ || !draws_.is_due()) return;
  constexpr int width = 16;
  // The cursor is left at the start, so that a message overwrites the bar.
  // A terminal that has closed is no reason to fail, so the outcome is not checked.
  std::fputs(fmt::format("[{:<{}}] {:3.0f}%  {}{}{:.32}\033[K\r",
                         std::string(static_cast<std::size_t>(progress.fraction * width), '#'), width,
                         100 * progress.fraction, time_left(progress.fraction),
                         progress.now > 0 ? fmt::format("at {:.1f} s  ", to_ms(progress.now) / 1000) : "",
                         progress.step)
                 .c_str(),
             stderr);
}

}  // namespace ramulus
