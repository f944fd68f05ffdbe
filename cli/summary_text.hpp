#pragma once

#include <nlohmann/json_fwd.hpp>

namespace ramulus {

/// The closing tables of a run.
void print_summary(const nlohmann::ordered_json& summary);

}  // namespace ramulus
