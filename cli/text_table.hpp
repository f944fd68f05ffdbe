#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace ramulus {

/// A number rounded for reading, text as it is, or "-" for null.
std::string cell_text(const nlohmann::ordered_json& value);

/// Prints a title and some objects, one to a row, with a column for each key that has a value in any.
/// Prints nothing without rows, and only the first of very many.
void print_table(const std::string& title, const nlohmann::ordered_json& rows, std::size_t most_rows = 30);

}  // namespace ramulus
