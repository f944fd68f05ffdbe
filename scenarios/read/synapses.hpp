#pragma once

#include "scenarios/format/section.hpp"
#include "scenarios/scenario.hpp"

namespace ramulus {

/// Reads `[connections]` and `[inputs]`. The populations must have been read.
void read_synapses(const Section& root, Scenario& scenario);

}  // namespace ramulus
