#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/morphology/reconstruction.hpp"

namespace ramulus {

struct MorphologyFile {
  Reconstruction reconstruction;
  std::vector<std::string> notes;  ///< What was left out or reinterpreted, with counts and reasons.
};

/// Reads a `.swc` or Neurolucida `.asc` file, and scales it to µm. Throws InputError.
MorphologyFile read_morphology(const std::filesystem::path& path, double um_per_unit = 1);

/// Why a cell can be measured but not simulated, naming the key that mends it: it has no dendrite, or a
/// size that no neuron has.
std::optional<std::string> why_not_simulable(const Reconstruction& reconstruction);

}  // namespace ramulus
