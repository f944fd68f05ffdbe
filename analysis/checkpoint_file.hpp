#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "sim/hdf5.hpp"

namespace ramulus {

/// Saved state, as named texts and blocks of bytes. Any string can be a name.
struct Checkpoint {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::vector<std::byte>> parts;

  bool operator==(const Checkpoint&) const = default;
};

/// The file appears whole or not at all, under StagedFile's rules.
void write_checkpoint(const std::filesystem::path& path, bool overwrite, const Checkpoint& checkpoint);

/// Throws an InputError for a damaged or foreign file, a run file, or a newer format.
Checkpoint read_checkpoint(const std::filesystem::path& path);

// The same, as a group of another file. An unfinished run file holds its state in this way.
void write_checkpoint(hdf5::Writer& file, const std::string& group, const Checkpoint& checkpoint);
Checkpoint read_checkpoint(const hdf5::Reader& file, const std::string& group);

/// At most what that adds to the file.
std::uint64_t stored_bytes(const Checkpoint& checkpoint);

}  // namespace ramulus
