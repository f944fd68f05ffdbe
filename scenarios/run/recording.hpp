#pragma once

#include <optional>

#include "scenarios/lattice/layer_recording.hpp"
#include "scenarios/run/protocol_log.hpp"

namespace ramulus {

/// Streams a run into its file.
class Recording {
 public:
  /// All four must outlive it.
  Recording(const Scenario& scenario, const Culture& culture, const Rig& rig, RunWriter& file);

  /// Null without a protocol.
  [[nodiscard]] ProtocolLog* log() { return log_ ? &*log_ : nullptr; }
  void record(const Observation& seen);
  /// Adds the state in which the run ended.
  void finish();

 private:
  void write_cells(std::size_t index);
  void write_synapses(std::size_t index);
  void write_weight_sample(std::size_t index);
  void write_electrodes();

  const Scenario& scenario_;
  const Culture& culture_;
  const Rig& rig_;
  RunWriter& file_;
  std::vector<SpikeColumns> spikes_;  // By population, if they are recorded.
  std::optional<SpikeColumns> detections_;
  std::vector<lattice::LayerRecording> layers_;
  std::optional<ProtocolLog> log_;
};

}  // namespace ramulus
