#pragma once

#include "scenarios/run/experiment.hpp"
#include "scenarios/run/recording.hpp"
#include "scenarios/run/run_files.hpp"

namespace ramulus {

/// Drives an experiment from its start, or from a checkpoint, to its end, and records it.
class Simulation {
 public:
  /// All three must outlive it. There is nothing to do if the files are done afterwards.
  Simulation(Scenario& scenario, const RunOptions& options, RunFiles& files);

  /// Runs until the protocol is over and the lab has woken. False if it was stopped. `watch` sees each
  /// window. An error completes the files before it is thrown on, and the simulation is then over.
  bool go(const std::function<void(const Observation&)>& watch = {});
  /// Completes the files, and gives the summary as JSON.
  std::string finish(bool finished);

  [[nodiscard]] Experiment& experiment() { return experiment_; }
  [[nodiscard]] Checkpoint state();

 private:
  /// Null unless a protocol is being recorded.
  [[nodiscard]] ProtocolLog* log() { return recording_ ? recording_->log() : nullptr; }
  [[nodiscard]] Time now() const { return experiment_.rig.now(); }
  [[nodiscard]] Progress progress() const;
  void begin_recording(const Checkpoint* loaded);
  bool step(const std::function<void(const Observation&)>& watch);
  bool proceed();
  const Observation& advance();
  void save_progress();
  void save_checkpoint();
  nlohmann::ordered_json complete(RunWriter* file);
  [[noreturn]] void fail();

  Scenario& scenario_;
  const RunOptions& options_;
  RunFiles& files_;
  SaveSchedule::Seconds built_from_ = coarse_now();
  Experiment experiment_;
  std::optional<Probes> probes_;
  std::optional<Recording> recording_;
  Time save_at_ = never;
  bool saved_ = false;
  bool is_whole_ = true;  // Within a window or a step of the protocol, the state cannot be saved.
};

}  // namespace ramulus
