#include "sim/staged_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include "sim/errors.hpp"
#include "sim/file_lock.hpp"

namespace ramulus {
namespace fs = std::filesystem;
namespace {

std::mutex unfinished_mutex;
std::set<const StagedFile*> unfinished;

std::string system_cause() { return std::generic_category().message(errno); }

/// The lock's last holder may have renamed or removed the file since it was opened.
bool still_named(int descriptor, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && lstat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

int open_locked(const fs::path& temporary, const fs::path& target) {
  const int descriptor = open(temporary.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    if (errno == ENOSPC || errno == EDQUOT) fail_to_write(target);
    const std::string cause = system_cause();
    throw InputError({target.string()}, "cannot create " + temporary.string() + ": " + cause);
  }
  if (lock_soon(descriptor, Lock::exclusive) && still_named(descriptor, temporary)) return descriptor;
  close(descriptor);
  throw InputError({target.string()}, "another run is writing this file");
}

}  // namespace

void fail_to_write(const fs::path& target) {
  const std::string cause = system_cause();
  throw RunError("cannot write " + target.string() + ": " + cause);
}

void StagedFile::check_target(const fs::path& target, bool overwrite) {
  const Location where{target.string()};
  if (target.empty()) throw InputError({"output"}, "the file name is empty");
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  std::error_code error;
  if (!fs::is_directory(folder, error)) throw InputError(where, "there is no folder " + folder.string());

  const fs::file_status status = fs::symlink_status(target, error);
  if (!fs::status_known(status)) throw InputError(where, error.message());
  if (fs::is_symlink(status)) throw InputError(where, "is a symbolic link; name the file itself");
  if (fs::exists(status) && !fs::is_regular_file(status)) throw InputError(where, "is not a regular file");
  if (fs::exists(status) && !overwrite) throw InputError(where, "already exists; use --force to replace it");
  if (access(folder.c_str(), W_OK) != 0) {
    const std::string cause = system_cause();
    throw InputError(where, "cannot write in " + folder.string() + ": " + cause);
  }
}

StagedFile::StagedFile(fs::path target, bool overwrite)
    : target_(std::move(target)),
      temporary_(target_.parent_path() / fmt::format(".{}.partial", target_.filename().string())),
      overwrite_(overwrite) {
  check_target(target_, overwrite_);
  descriptor_ = open_locked(temporary_, target_);
  if (ftruncate(descriptor_, 0) != 0) {
    close(descriptor_);
    fail_to_write(target_);
  }
  const std::scoped_lock lock(unfinished_mutex);
  unfinished.insert(this);
}

StagedFile::~StagedFile() {
  const std::scoped_lock lock(unfinished_mutex);
  if (unfinished.erase(this) > 0) unlink(temporary_.c_str());
  close(descriptor_);
}

void StagedFile::discard_all() {
  const std::scoped_lock lock(unfinished_mutex);
  for (const StagedFile* file : unfinished) unlink(file->temporary_.c_str());
}

void StagedFile::start_sync() const { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void StagedFile::commit() {
  if (fsync(descriptor_) != 0) fail_to_write(target_);
  check_target(target_, overwrite_);  // A file may have appeared during the run.
  const std::scoped_lock lock(unfinished_mutex);
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to_write(target_);
  unfinished.erase(this);
}

}  // namespace ramulus
