#pragma once

#include "scenarios/format/section.hpp"
#include "scenarios/scenario.hpp"

namespace ramulus::calibration {

void read_task(const Section& root, Scenario& scenario);

}  // namespace ramulus::calibration
