#include "scenarios/batch/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/batch_table.hpp"
#include "sim/errors.hpp"
#include "sim/staged_file.hpp"

namespace ramulus::batch {
namespace fs = std::filesystem;
namespace {

constexpr const char* runs_folder = "runs";
constexpr const char* outputs_folder = "outputs";
constexpr const char* earlier_folder = "earlier";

}  // namespace

Folder::Folder(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) throw InputError({"output"}, "the folder's name is empty");
  std::error_code error;
  if (fs::exists(path_, error) && !fs::is_directory(path_))
    throw InputError({path_.string()}, "is a file; a batch writes into a folder");
  for (const char* name : {csv_name, hdf5_name, runs_folder, outputs_folder, earlier_folder, slurm}) {
    // In this order, since a batch that is starting here makes its journal first.
    if (fs::exists(path_ / name, error) && !fs::exists(journal()))
      throw InputError({path_.string()}, fmt::format("holds '{}' but no batch; choose another folder", name));
  }
}

Folder::~Folder() {
  if (lock_ >= 0) close(lock_);
}

bool Folder::lock(Lock kind) {
  if (lock_ < 0) {
    std::error_code error;
    fs::create_directories(journal(), error);
    if (error) throw InputError({path_.string()}, "cannot be written in: " + error.message());
    lock_ = open((journal() / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock_ < 0) fail_to_write(journal() / "lock");
  }
  return lock_soon(lock_, kind);
}

Folder::SetAside Folder::adopt(const Plan& later, const PointIndex& points) const {
  SetAside aside;
  if (std::optional<Plan> before = plan()) {
    std::vector<PointId>& dropped = before->ids;
    std::erase_if(dropped, [&](PointId id) { return points.find(id).has_value(); });
    if (!dropped.empty()) {
      const PointIndex index(dropped);
      const Journal results(journal(), index, [](auto, auto) { return true; });
      for (std::size_t point = 0; point < dropped.size(); ++point)
        aside.results += results.status(point) == Status::ok ? 1 : 0;
    }
    if (aside.results > 0) {
      const fs::path place = move_aside(dropped);
      aside.message = fmt::format("{}, so {} earlier result{} left out", what_changed(*before, later),
                                  aside.results, aside.results == 1 ? " is" : "s are");
      if (fs::exists(place)) aside.message += "; the old files are now in " + place.string();
    }
  }
  write_plan(journal() / "plan", later);
  return aside;
}

fs::path Folder::move_aside(const std::vector<PointId>& dropped) const {
  fs::path place;
  for (int number = 1; place.empty() || fs::exists(place); ++number)
    place = path_ / earlier_folder / std::to_string(number);
  const auto move = [&](const fs::path& name) {
    if (!fs::exists(path_ / name)) return;
    fs::create_directories((place / name).parent_path());
    fs::rename(path_ / name, place / name);
  };
  move(hdf5_name);
  move(csv_name);
  for (const PointId id : dropped) {
    move(run_file_of(id));
    move(outputs_of(id));
  }
  return place;
}

void Folder::start_keeping_runs() const { fs::create_directory(path_ / runs_folder); }
bool Folder::keeps_runs() const { return fs::is_directory(path_ / runs_folder); }

fs::path Folder::run_file_of(PointId id) { return fs::path(runs_folder) / (hex_of(id) + ".h5"); }
fs::path Folder::outputs_of(PointId id) { return fs::path(outputs_folder) / hex_of(id); }

}  // namespace ramulus::batch
