#include "sim/interrupt.hpp"

#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <csignal>
#include <map>

#include "sim/threads.hpp"

namespace ramulus {
namespace {

constexpr std::chrono::milliseconds echo_period{100};

const std::map<int, std::string>& stopping_signals() {
  static const std::map<int, std::string> names = {
      {SIGINT, "SIGINT"},   {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"},  {SIGQUIT, "SIGQUIT"},
      {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}, {SIGXCPU, "SIGXCPU"}};
  return names;
}

struct sigaction action_of(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action;
}

}  // namespace

class Interrupt::Listener {
 public:
  Listener(std::atomic<int>& first, std::function<void(int)> notice)
      : first_(first), notice_(std::move(notice)) {
    for (const auto& [signal, name] : stopping_signals()) {
      const bool is_urgent = signal == SIGINT || signal == SIGTERM;
      const struct sigaction before = action_of(signal);
      if (before.sa_handler != SIG_DFL && (notice_ || !is_urgent)) continue;
      earlier_[signal] = before;
      (is_urgent ? urgent_ : others_).add(signal);
      own_handler_ = action_of(signal).sa_handler;
    }
    if (!notice_) {
      earlier_[SIGPIPE] = action_of(SIGPIPE);
      std::signal(SIGPIPE, SIG_IGN);
    }
    others_.async_wait([this](const boost::system::error_code& error, int signal) {
      if (!error) note(signal);
    });
    urgent_.async_wait([this](const boost::system::error_code& error, int signal) {
      if (error) return;
      echo_.expires_after(echo_period);
      echo_.async_wait([this](const boost::system::error_code& /*error*/) { urgent_.clear(); });
      note(signal);
    });
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() {
    thread_.context().stop();
    thread_.join();
    keep_hosts_choices();
    urgent_.clear();
    others_.clear();
    restore();  // Asio leaves the default handler behind.
  }

  void keep_hosts_choices() {
    for (auto& [signal, action] : earlier_) {
      const struct sigaction now = action_of(signal);
      if (notice_ && now.sa_handler != own_handler_) action = now;
    }
  }

  void restore() const {
    for (const auto& [signal, action] : earlier_) sigaction(signal, &action, nullptr);
  }

 private:
  void note(int signal) {
    int none = 0;
    if (first_.compare_exchange_strong(none, signal) && notice_) notice_(signal);
  }

  std::atomic<int>& first_;
  std::function<void(int)> notice_;
  std::map<int, struct sigaction> earlier_;
  void (*own_handler_)(int) = nullptr;
  Threads thread_{1};
  boost::asio::signal_set urgent_{thread_.context()};
  boost::asio::signal_set others_{thread_.context()};  // The system repeats SIGXCPU, so these never kill.
  boost::asio::steady_timer echo_{thread_.context()};
};

Interrupt::Interrupt() : Interrupt(nullptr) {}
Interrupt::Interrupt(std::function<void(int)> notice)
    : listener_(std::make_unique<Listener>(signal_, std::move(notice))) {}
Interrupt::~Interrupt() = default;

void Interrupt::leave_in_child() {
  listener_->keep_hosts_choices();
  listener_->restore();
}

std::string signal_name(int signal) { return stopping_signals().at(signal); }

}  // namespace ramulus
