#include "sim/interrupt.hpp"

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

using namespace ramulus;

namespace {

bool noticed(const Interrupt& interrupt) {
  for (int tries = 0; tries < 10'000 && !interrupt.requested(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return interrupt.requested();
}

}  // namespace

TEST_CASE("a signal asks the run to stop, and the old handler comes back afterwards") {
  for (const int signal : {SIGINT, SIGTERM}) {
    const auto original = std::signal(signal, SIG_IGN);
    {
      const Interrupt interrupt;
      CHECK_FALSE(interrupt.requested());
      std::raise(signal);
      CHECK(noticed(interrupt));
    }
    CHECK((std::signal(signal, original) == SIG_IGN));
  }
}

TEST_CASE("a later signal kills") {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    const Interrupt interrupt;
    std::raise(SIGINT);
    if (!noticed(interrupt)) _exit(1);
    for (int tries = 0; tries < 200; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      std::raise(SIGTERM);
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WIFSIGNALED(status));
  CHECK(WTERMSIG(status) == SIGTERM);
}
