#pragma once

#include <atomic>
#include <memory>

namespace ramulus {

/// While it lives, SIGINT and SIGTERM ask the run to stop instead of killing the process. A second
/// signal kills as usual, unless it comes within 0.1 s: `timeout` sends every signal twice.
class Interrupt {
 public:
  Interrupt();
  /// Puts back the handlers that were there before.
  ~Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;

  [[nodiscard]] bool requested() const { return requested_.load(std::memory_order_relaxed); }

 private:
  class Listener;
  std::atomic<bool> requested_ = false;
  std::unique_ptr<Listener> listener_;
};

}  // namespace ramulus
