#pragma once

#include <cstdint>
#include <span>

#include "scenarios/batch/batch.hpp"

namespace ramulus::batch {

/// Throws an InputError for options that would break the array.
void check_slurm_options(const SlurmOptions& slurm);

/// Throws an InputError if tasks that were submitted from the batch's folder still wait or run.
void refuse_if_queued(const BatchOptions& options, const SlurmOptions& slurm);

/// Writes the job scripts, submits tasks for these points and a job that merges their results, and notes the
/// ids in `result`. Throws a RunError if sbatch refuses.
void submit_jobs(const BatchOptions& options, const SlurmOptions& slurm,
                 std::span<const std::uint32_t> points, BatchResult& result);

}  // namespace ramulus::batch
