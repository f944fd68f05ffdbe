#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

namespace ramulus {

/// What a thread of the pool and the caller tell each other. It has a cache line to itself.
struct alignas(64) Worker {
  std::atomic<double> fraction = 0;  ///< Of its present task.
  std::atomic<bool> should_stop = false;
};

using PoolTask = std::function<void(std::size_t index, Worker& worker)>;
/// Gets the number of finished tasks, and that with the parts of those under way. False stops the work.
using Poll = std::function<bool(std::size_t done, double progress)>;

/// Runs `task(0)` to `task(count - 1)`, begun in that order, on `jobs` threads, while the caller's polls. An
/// error stops the work, and that of the lowest index is rethrown. False if `poll` stopped it.
bool run_side_by_side(std::size_t count, unsigned jobs, const PoolTask& task, const Poll& poll);

}  // namespace ramulus
