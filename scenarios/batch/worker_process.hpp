#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "scenarios/batch/channel.hpp"
#include "scenarios/batch/point.hpp"
#include "sim/pool.hpp"

namespace ramulus::batch {

/// A process that runs one point after another, so that a point which kills it takes no other along. It is
/// started when it is needed, and lives no longer than the thread that started it.
class WorkerProcess {
 public:
  /// The program that `command` names must call `work_for_batch`. `cache_bytes` is for its InputCache.
  WorkerProcess(std::vector<std::string> command, std::uintmax_t cache_bytes)
      : command_(std::move(command)), cache_bytes_(cache_bytes) {}
  ~WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  /// As `run_point`, but the outcome may be a death. Throws a RunError if the process cannot be started.
  Outcome run(const PointRun& point, Worker& worker);

 private:
  void spawn();
  /// Ends the process if it still lives, and gives its status as `waitpid` does.
  int reap();

  std::vector<std::string> command_;
  std::uintmax_t cache_bytes_;
  pid_t id_ = 0;
  std::optional<Channel> channel_;
};

}  // namespace ramulus::batch
