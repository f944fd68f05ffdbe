#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/morphology/morphology.hpp"

namespace ramulus {

struct SwcText {
  std::string rows;
  /// By segment, the ids of the samples whose edges to their parents make it up.
  std::vector<std::int64_t> first_samples;
  std::vector<std::int64_t> last_samples;
};

/// A soma of one sample at the origin, and each tree on it. Coordinates read back exactly.
SwcText swc_of(const Morphology& morphology);

}  // namespace ramulus
