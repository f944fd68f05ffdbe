#pragma once

#include "scenarios/run/experiment.hpp"
#include "scenarios/run/recording.hpp"
#include "scenarios/run/run.hpp"

namespace ramulus {

struct Checkpoint;

/// Drives an experiment from its start, or from a checkpoint, to its end, and records it.
class Simulation {
 public:
  /// The scenario and the options must outlive it. `checkpoint` may be null.
  Simulation(Scenario& scenario, const RunOptions& options, const Checkpoint* checkpoint);

  /// Runs until the protocol is over and the lab has woken. False if it was stopped. `watch` sees each
  /// window.
  bool go(const std::function<void(const Observation&)>& watch = {});
  /// Completes the files, and gives the summary as JSON.
  std::string finish(bool finished);

  [[nodiscard]] Experiment& experiment() { return experiment_; }
  /// Null unless a protocol is being recorded.
  [[nodiscard]] ProtocolLog* log() { return recording_ ? recording_->log() : nullptr; }

 private:
  [[nodiscard]] Time now() const { return experiment_.rig.now(); }
  [[nodiscard]] Progress progress() const;
  bool proceed();
  const Observation& advance();
  void save();

  Scenario& scenario_;
  const RunOptions& options_;
  Experiment experiment_;
  std::optional<RunWriter> file_;
  std::optional<Probes> probes_;
  std::optional<Recording> recording_;
  Time save_at_ = never;
  bool saved_ = false;
};

}  // namespace ramulus
