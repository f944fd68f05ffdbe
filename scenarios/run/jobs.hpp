#pragma once

#include <cstddef>
#include <exception>
#include <functional>

#include "scenarios/run/run.hpp"

// How the work of a Task is stopped, and shared among threads.

namespace ramulus {

struct Stopped : std::exception {};

/// Throws Stopped if the run is asked to stop.
void pause(const RunOptions& options, const Progress& progress);

/// It calls `pause` often, which may throw.
using Job = std::function<void(std::size_t index, const std::function<void()>& pause)>;

/// Runs `job(0)` to `job(count - 1)` on the run's threads, begun in that order. Throws Stopped if the run is
/// asked to stop.
void run_jobs(const RunOptions& options, std::string_view step, std::size_t count, const Job& job);

}  // namespace ramulus
