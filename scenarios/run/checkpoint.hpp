#pragma once

#include "analysis/checkpoint_file.hpp"
#include "scenarios/run/experiment.hpp"
#include "scenarios/run/protocol_log.hpp"

namespace ramulus {

class InputCache;

/// Reads the checkpoint that the plan loads. If it is of another model or, to resume, of another protocol,
/// throws an InputError that names the first setting that differs.
std::shared_ptr<const Checkpoint> read_matching_checkpoint(const CheckpointPlan& plan, InputCache* cache);

/// With the settings that `read_matching_checkpoint` compares, and no state yet.
Checkpoint checkpoint_of(const Scenario& scenario);

std::vector<std::byte> saved(auto&... values) {
  Archive state;
  state(values...);
  return state.take();
}

/// `log` may be null.
Checkpoint save_state(Experiment& experiment, ProtocolLog* log);
void load_state(const Checkpoint& checkpoint, Experiment& experiment);
/// Goes on with the sweeps that were under way.
void load_sweeps(const Checkpoint& checkpoint, ProtocolLog& log);

}  // namespace ramulus
