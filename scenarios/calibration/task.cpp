#include "scenarios/calibration/task.hpp"

namespace ramulus::calibration {

void read_task(const Section& root, Scenario&) { root.fail("kind", "is not built yet"); }

}  // namespace ramulus::calibration
