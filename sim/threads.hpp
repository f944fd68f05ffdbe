#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <optional>
#include <thread>
#include <vector>

namespace ramulus {

/// Threads that run what is posted to `context()`. Asio's own pool waits for ever if one cannot start.
class Threads {
 public:
  /// If the system refuses some, there are fewer than `wanted`. If it refuses all, throws a RunError.
  explicit Threads(unsigned wanted);
  /// Waits for all that was posted.
  ~Threads() { join(); }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  [[nodiscard]] boost::asio::io_context& context() { return context_; }
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(threads_.size()); }
  void join();

 private:
  void start(unsigned count);

  boost::asio::io_context context_;
  std::optional<boost::asio::executor_work_guard<boost::asio::io_context::executor_type>> stay_;
  std::vector<std::jthread> threads_;
};

}  // namespace ramulus
