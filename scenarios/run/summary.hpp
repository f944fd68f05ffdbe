#pragma once

#include <nlohmann/json_fwd.hpp>

#include "scenarios/run/experiment.hpp"

namespace ramulus {

/// What a run found, as docs/results.md lists it. It holds no clock times.
nlohmann::ordered_json summarise(const Experiment& experiment, bool finished);

/// On one line, with any bytes that are not UTF-8 replaced.
std::string text_of(const nlohmann::ordered_json& summary);

}  // namespace ramulus
