#include "python/bindings/termination.hpp"

#include <nanobind/nanobind.h>
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>
#include <vector>

#include "sim/interrupt.hpp"

namespace ramulus {
namespace {

std::atomic<int> waiting_signal = 0;

// The GIL guards these. The listener is a plain pointer, since neither an exit nor a fork may destroy it.
std::vector<Termination*> holders;
Interrupt* listener = nullptr;
bool is_forked_from_holder = false;  // Asio's pipe is then shared with the parent, and cannot be used.

void after_fork() {
  if (listener == nullptr) return;
  std::exchange(listener, nullptr)->leave_in_child();
  is_forked_from_holder = true;
}

void die_if_due() {
  if (waiting_signal == 0 || !holders.empty()) return;
  std::signal(waiting_signal, SIG_DFL);
  std::raise(waiting_signal);
}

}  // namespace

Termination::Termination(std::function<void()> close) : close_(std::move(close)) {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, after_fork);
  if (listener == nullptr && !is_forked_from_holder) listener = new Interrupt(notice);
  holders.push_back(this);
}

Termination::~Termination() {
  std::erase(holders, this);
  if (!holders.empty()) return;
  die_if_due();
  if (listener == nullptr) return;
  // With the GIL held, so that no other thread makes a listener before this one has put the handlers back.
  delete std::exchange(listener, nullptr);
  die_if_due();
}

int Termination::signal() { return waiting_signal; }

void Termination::notice(int signal) {
  waiting_signal = signal;
  // A thread that has the GIL may be waiting for this one to end, so a thread of its own waits for the GIL.
  std::thread([] {
    const nanobind::gil_scoped_acquire gil;
    for (Termination* holder : std::vector(holders)) {
      if (std::ranges::contains(holders, holder) && holder->close_)
        std::invoke(std::function(holder->close_));
    }
  }).detach();
}

}  // namespace ramulus
