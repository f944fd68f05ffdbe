#pragma once

#include <functional>

namespace ramulus {

/// While any of these lives, a signal that would kill Python at once, such as SIGTERM, waits. Runs stop and
/// rigs are closed, and when the last of these has gone, the signal kills as it would have. Signals that
/// Python or the user handles are left alone. Make and destroy it with the GIL held.
class Termination {
 public:
  /// `close` is called on a signal, from another thread and with the GIL. It may destroy this.
  explicit Termination(std::function<void()> close = nullptr);
  ~Termination();
  Termination(const Termination&) = delete;
  Termination& operator=(const Termination&) = delete;

  /// The signal that waits, or 0. This needs no GIL.
  static int signal();

 private:
  static void notice(int signal);

  std::function<void()> close_;
};

}  // namespace ramulus
