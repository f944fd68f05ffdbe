#include "sim/interrupt.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <csignal>
#include <thread>

namespace ramulus {

constexpr std::chrono::milliseconds echo_period{100};

/// Asio leaves the default handler behind, which would take Ctrl-C away from a host such as Python.
class SavedHandler {
 public:
  explicit SavedHandler(int signal) : signal_(signal) { sigaction(signal_, nullptr, &action_); }
  ~SavedHandler() { sigaction(signal_, &action_, nullptr); }
  SavedHandler(const SavedHandler&) = delete;
  SavedHandler& operator=(const SavedHandler&) = delete;

 private:
  int signal_;
  struct sigaction action_{};
};

class Interrupt::Listener {
 public:
  explicit Listener(std::atomic<bool>& requested) {
    signals_.async_wait([this, &requested](const boost::system::error_code& error, int /*signal*/) {
      if (error) return;
      requested = true;
      echo_.expires_after(echo_period);
      echo_.async_wait([this](const boost::system::error_code& /*error*/) { signals_.clear(); });
    });
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~Listener() { context_.stop(); }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

 private:
  SavedHandler saved_interrupt_{SIGINT};
  SavedHandler saved_terminate_{SIGTERM};
  boost::asio::io_context context_;
  boost::asio::signal_set signals_{context_, SIGINT, SIGTERM};
  boost::asio::steady_timer echo_{context_};
  std::jthread thread_;
};

Interrupt::Interrupt() : listener_(std::make_unique<Listener>(requested_)) {}
Interrupt::~Interrupt() = default;

}  // namespace ramulus
