#pragma once

#include <nlohmann/json_fwd.hpp>

namespace ramulus {

/// An object's plain values as lines, and then its lists of objects as tables.
void print_fields(const nlohmann::ordered_json& fields);

/// The closing tables of a run.
void print_summary(const nlohmann::ordered_json& summary);

}  // namespace ramulus
