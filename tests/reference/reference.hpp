#pragma once

#include <optional>

#include "tests/reference/experiment.hpp"

namespace ramulus::test {

/// Runs an experiment slowly and obviously: one ordered map of events, and plain decays. It shares no rule
/// with the engine, only the random draws: the dice, the synapses as built, and the Poisson times.
/// Gives nothing if activity or a level runs away, or if rounding decides whether a pulse exists.
/// Each population must fit in one drive group.
std::optional<Outcome> run_reference(const Experiment& experiment);

}  // namespace ramulus::test
