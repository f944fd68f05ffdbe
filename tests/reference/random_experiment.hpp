#pragma once

#include "tests/reference/experiment.hpp"

// Choices for use inside a property. Most times lie on a coarse grid and most weights are round, so that
// pulses meet each other, thresholds, and the ends of refractory periods exactly.

namespace ramulus::test {

/// One cell of any type, under stimuli, inputs and currents.
Experiment random_cell();
/// A few small connected populations, of point cells alone or of any type.
Experiment random_point_network();
Experiment random_tree_network();

/// Some times within the experiment, in order.
std::vector<Time> random_times(const Experiment& experiment, int most);

}  // namespace ramulus::test
