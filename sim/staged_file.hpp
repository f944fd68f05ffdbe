#pragma once

#include <filesystem>

namespace ramulus {

/// Throws a RunError with the cause that `errno` holds.
[[noreturn]] void fail_to_write(const std::filesystem::path& target);

/// An output that appears whole or not at all. It is written as `.NAME.partial` beside the target,
/// and locked: a second run at the same target is refused, and a rerun after a kill takes the file over.
/// Destroyed without a commit, it leaves the target as it was.
class StagedFile {
 public:
  /// Throws an InputError if `check_target` does, or if another run holds the lock for half a second.
  StagedFile(std::filesystem::path target, bool overwrite);
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  /// Throws an InputError unless the folder can be written and the target is new or, with `overwrite`,
  /// a regular file. Writes nothing.
  static void check_target(const std::filesystem::path& target, bool overwrite);

  /// Removes every temporary file, before an exit that runs no destructors. It allocates nothing, so the
  /// handler of a crash outside this class may call it.
  static void discard_all();

  /// An empty file to write into. Do not replace it with another.
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }

  /// Starts sending what is written so far to the disk, which leaves less for `commit` to wait for.
  void start_sync() const;

  /// Syncs the temporary file, which its writer must have closed, and renames it to the target.
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  bool overwrite_;
  int descriptor_ = -1;
};

}  // namespace ramulus
