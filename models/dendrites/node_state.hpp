#pragma once

#include "sim/time.hpp"

namespace ramulus {

/// What every pulse that passes a segment or terminal reads.
struct NodeState {
  double level_mv = 0;
  Time updated = 0;  ///< When the level held. A terminal that fired holds it until then.
  double gain = 1;
  Time free_at = 0;    ///< The end of the refractory period.
  Time departure = 0;  ///< When the last spike left, or will leave.
};

}  // namespace ramulus
