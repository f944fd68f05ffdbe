#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace ramulus {

/// The calling thread and `threads - 1` workers, which stay ready between rounds of work.
class Team {
 public:
  explicit Team(unsigned threads);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  /// Runs `task(0)` to `task(count - 1)`, on any threads, and waits for them.
  /// If some throw, rethrows the error of the lowest index.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task);

  [[nodiscard]] unsigned size() const { return threads_; }

 private:
  class Workers;
  unsigned threads_;
  std::unique_ptr<Workers> workers_;  // Started by the first round that can use them.
};

}  // namespace ramulus
