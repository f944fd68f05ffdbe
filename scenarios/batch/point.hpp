#pragma once

#include <string>
#include <vector>

#include "scenarios/batch/folder.hpp"
#include "scenarios/batch/sweep.hpp"
#include "scenarios/files/input_cache.hpp"
#include "sim/pool.hpp"

namespace ramulus::batch {

struct CheckedPoint {
  PointId id = 0;
  std::uint64_t seed = 0;
  bool has_outputs = false;
  std::map<std::string, std::string> inputs;  ///< By path, their checksums. The scenario is one.
  std::vector<std::string> warnings;
};

/// Throws an InputError that names the point.
CheckedPoint check_point(const Sweep& sweep, std::size_t point, const std::string& program,
                         InputCache& cache);

struct PointRun {
  std::size_t point = 0;
  PointId id = 0;
  bool keeps_run_file = false;
  unsigned threads = 1;
};

struct Outcome {
  Status status = Status::missing;  ///< Which it stays if the worker was stopped.
  std::string entry;                ///< JSON, with `measures` and the names of `outputs`, or a `reason`.
};

/// Runs a checked point, with its outputs in the folder. Throws only if an input has changed since the check.
Outcome run_point(const Sweep& sweep, const PointRun& run, const Folder& folder, InputCache& cache,
                  Worker& worker);

}  // namespace ramulus::batch
