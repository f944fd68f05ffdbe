#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Calls Slurm's own programs. Their messages pass through to standard error.

namespace ramulus::batch {

/// The text as one word of a shell's command.
std::string shell_word(const std::string& text);

class Slurm {
 public:
  /// Of the user's options for sbatch, it heeds those that choose a cluster.
  explicit Slurm(const std::vector<std::string>& sbatch_options = {});

  /// Gives the job's id. `arguments` are the script's. Throws a RunError if sbatch refuses.
  [[nodiscard]] static std::string submit(std::vector<std::string> options,
                                          const std::filesystem::path& script,
                                          const std::vector<std::string>& arguments = {});

  /// The ids, ascending, of the jobs and arrays of this script that wait or run. None if Slurm does not say.
  [[nodiscard]] std::optional<std::vector<std::size_t>> jobs_of(const std::filesystem::path& script) const;
  [[nodiscard]] std::size_t most_tasks_in_array() const;

  // These throw a RunError if Slurm refuses.
  void cancel(const std::string& job) const;
  void requeue(const std::string& job) const;

 private:
  /// What it printed, or none if it failed.
  [[nodiscard]] std::optional<std::string> ask(std::vector<std::string> words) const;

  std::vector<std::string> cluster_;
};

}  // namespace ramulus::batch
