#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

namespace ramulus {

/// While it lives, the signals that users and schedulers send to end a job ask the run to stop instead of
/// killing the process: SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 and SIGXCPU. A closed pipe does
/// not kill it either. A second SIGINT or SIGTERM kills as usual, unless it comes within 0.1 s: `timeout`
/// sends every signal twice.
class Interrupt {
 public:
  /// For a program's `main`. Of the signals that are ignored, as by `nohup`, it takes only SIGINT and
  /// SIGTERM.
  Interrupt();
  /// For a library in a host such as Python. It takes only the signals that would kill the process, and calls
  /// `notice` at the first, on a thread of its own.
  explicit Interrupt(std::function<void(int signal)> notice);
  /// Puts back the handlers that were there before.
  ~Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;

  [[nodiscard]] bool requested() const { return signal() != 0; }
  /// The first that came, or 0.
  [[nodiscard]] int signal() const { return signal_.load(std::memory_order_relaxed); }

  /// For the child of a `fork`, whose signals would otherwise stop its parent. The child must not destroy
  /// this.
  void leave_in_child();

 private:
  class Listener;
  std::atomic<int> signal_ = 0;
  std::unique_ptr<Listener> listener_;
};

/// Such as "SIGTERM".
std::string signal_name(int signal);

}  // namespace ramulus
