#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "sim/hdf5.hpp"

namespace ramulus {

struct RunSummary {
  std::string summary_json;
  bool finished = false;
  std::uint64_t seed = 0;
  std::string program_version;
  std::string scenario_toml;
};

/// Throws an InputError for a damaged or foreign file, a checkpoint, or a newer format.
hdf5::Reader open_run_file(const std::filesystem::path& path);

/// Refuses what `open_run_file` refuses.
RunSummary read_run_summary(const std::filesystem::path& path);

/// Also reads all of the file's structure and text, where damage can hang or crash HDF5. Call it before
/// writing anything from the file, or handing it to a reader that sim/hdf5_watch.hpp does not cover.
void vet_run_file(const std::filesystem::path& path);

}  // namespace ramulus
