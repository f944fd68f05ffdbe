#pragma once

#include <filesystem>
#include <vector>

#include "analysis/export/tidy_table.hpp"

namespace ramulus {

/// All that an HDF5 file of ours holds, as tidy tables (docs/exports.md). Tables are found by their shape,
/// so those of a new kind of run need no code here. They keep the file open, and throw an InputError where
/// it is damaged.
std::vector<TidyTable> tables_of(const std::filesystem::path& file);

}  // namespace ramulus
