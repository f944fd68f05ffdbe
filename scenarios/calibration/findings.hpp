#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "scenarios/calibration/cell.hpp"

namespace ramulus::calibration {

/// Adds the fitted values, their intervals and what is undetermined to a summary. Gives the last as lines.
std::vector<std::string> add_findings(const Cell& cell, const Fit& fit, const Given& given,
                                      nlohmann::ordered_json& summary);

}  // namespace ramulus::calibration
