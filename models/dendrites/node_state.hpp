#pragma once

#include "sim/time.hpp"

namespace ramulus {

/// What every pulse that passes a segment or terminal reads. Two fill a cache line.
struct alignas(32) NodeState {
  double level_mv = 0;
  Time updated = 0;  ///< When the level held. After a spike, the end of the refractory period.
  double gain = 1;
  /// Until then a segment's output waits behind its last spike, and a terminal takes no pulses.
  Time closed_until = 0;
};

}  // namespace ramulus
