#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/build_info.hpp"

// Runs the points of a sweep file into a folder; docs/batches.md has the rules. analysis/batch_statistics.hpp
// sums the results up. Bad input is an InputError, thrown before anything is written.

namespace ramulus {

struct BatchProgress {
  std::string_view stage;  ///< "checking", "waiting" (for another batch), "running" or "writing".
  std::size_t done = 0;
  std::size_t total = 0;
  double fraction = 0;  ///< Of the stage, with the parts of points that are under way.
};

/// Of every `count` points in a row, the one at `index`.
struct Share {
  std::size_t index = 0;
  std::size_t count = 1;
};

struct BatchOptions {
  std::filesystem::path sweep;
  std::optional<std::string> sweep_text;  ///< In place of the file, which `sweep` then only names.
  std::filesystem::path folder;
  std::vector<std::string> overrides;  ///< As `dotted.key=value`, for all points.
  unsigned jobs = 1;
  bool keep_runs = false;  ///< Even if the sweep does not ask for it.
  /// Results that another program made are stale.
  std::string program = program_version() + " (" + build_description() + ")";

  // Both are called only on the caller's thread, and may throw.

  /// Called about 20 times a second. If it gives false, the points under way are dropped and the batch ends.
  std::function<bool(const BatchProgress&)> keep_going;
  std::function<void(const std::string&)> warn;
};

struct BatchResult {
  std::size_t points = 0;     ///< The sum of the next four.
  std::size_t completed = 0;  ///< By this call.
  std::size_t skipped = 0;    ///< Since they were complete already.
  std::size_t failed = 0;
  std::size_t missing = 0;
  std::size_t stale = 0;  ///< Earlier results that no longer belong, and were set aside.
  bool stopped = false;   ///< By `keep_going`.
  std::string first_failure;
  std::optional<std::string> array_job;  ///< Slurm's ids, if this call submitted jobs.
  std::optional<std::string> merge_job;

  /// What `ramulus batch --json` prints.
  [[nodiscard]] std::string json() const;
};

/// Checks all points, runs those that have no result yet, and writes the table.
BatchResult run_batch(const BatchOptions& options);

/// Checks all points, and then calls `visit` with each as a JSON object. Writes nothing. False if stopped.
bool list_batch(const BatchOptions& options, const std::function<void(const std::string& json)>& visit);

struct SlurmOptions {
  std::size_t tasks = 1;
  std::optional<unsigned> jobs;     ///< In each task. By default, as many as Slurm gives it processors.
  std::filesystem::path command;    ///< The `ramulus` that the nodes run. Absolute.
  std::vector<std::string> sbatch;  ///< Options, each of which stays one argument.
};

/// Checks all points. Unless all are complete, submits an array that calls `run_share`, and a job that waits
/// for it and calls `merge_batch`.
BatchResult submit_batch(const BatchOptions& options, const SlurmOptions& slurm);

// These two work side by side, in a folder that `submit_batch` or `run_batch` has planned for the same
// points.

/// Runs some of the points, and counts only those.
BatchResult run_share(const BatchOptions& options, Share share);
/// Writes the table of the results so far.
BatchResult merge_batch(const BatchOptions& options);

}  // namespace ramulus
