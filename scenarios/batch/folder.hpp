#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "scenarios/batch/journal.hpp"
#include "sim/file_lock.hpp"

namespace ramulus::batch {

/// Where a batch keeps its files.
class Folder {
 public:
  /// Writes nothing. Throws an InputError if a batch here would replace files that are not a batch's.
  explicit Folder(std::filesystem::path path);
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  /// Makes the folder if need be. Only the holder of an exclusive lock may change the plan. False if another
  /// batch stands in the way for half a second.
  bool lock(Lock kind);

  [[nodiscard]] std::optional<Plan> plan() const { return read_plan(journal() / "plan"); }
  struct SetAside {
    std::size_t results = 0;
    std::string message;
  };
  /// Makes this the folder's plan. If finished points are not in it, their table and files are moved away.
  [[nodiscard]] SetAside adopt(const Plan& later, const PointIndex& points) const;

  /// Once asked for, run files are kept for as long as their folder is there.
  void start_keeping_runs() const;
  [[nodiscard]] bool keeps_runs() const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path journal() const { return path_ / "ramulus-journal"; }

  // These are relative to `path()`.
  static std::filesystem::path run_file_of(PointId id);
  static std::filesystem::path outputs_of(PointId id);
  static constexpr const char* slurm = "slurm";

 private:
  [[nodiscard]] std::filesystem::path move_aside(const std::vector<PointId>& dropped) const;

  std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace ramulus::batch
