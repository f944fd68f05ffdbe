#pragma once

#include "scenarios/batch/batch.hpp"

namespace ramulus::batch {

/// Throws an InputError for options that would break the array.
void check_slurm_options(const SlurmOptions& slurm);

/// Writes the two job scripts into `place`, which also gets their logs, submits them, and notes their ids in
/// `result`. Throws a RunError if sbatch refuses.
void submit_jobs(const BatchOptions& options, const SlurmOptions& slurm, const std::filesystem::path& place,
                 BatchResult& result);

}  // namespace ramulus::batch
