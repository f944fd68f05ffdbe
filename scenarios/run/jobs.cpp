#include "scenarios/run/jobs.hpp"

#include "sim/pool.hpp"

namespace ramulus {
namespace {

bool goes_on(const RunOptions& options, const Progress& progress) {
  return !options.keep_going || options.keep_going(progress);
}

}  // namespace

void pause(const RunOptions& options, const Progress& progress) {
  if (!goes_on(options, progress)) throw Stopped();
}

void run_jobs(const RunOptions& options, std::string_view step, std::size_t count, const Job& job) {
  const auto task = [&](std::size_t index, const Worker& worker) {
    try {
      job(index, [&] {
        if (worker.should_stop) throw Stopped();
      });
    } catch (const Stopped&) {
      return;  // The pool knows why: another job's error, or the poll.
    }
  };
  const auto poll = [&](std::size_t done, double /*progress*/) {
    return goes_on(options, {static_cast<double>(done) / static_cast<double>(count), 0, step});
  };
  if (!run_side_by_side(count, options.threads, task, poll)) throw Stopped();
}

}  // namespace ramulus
