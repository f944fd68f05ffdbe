#pragma once

#include <cmath>

#include "models/morphology/reconstruction.hpp"
#include "tests/fuzz/harness.hpp"

namespace ramulus::fuzz {

/// What the rest of the program takes for granted of a cell that was read.
inline void check_cell(Reconstruction cell) {
  root_at_soma(cell);
  for (int i = 0; i < std::ssize(cell.samples); ++i)
    require(cell.samples[i].parent >= no_parent && cell.samples[i].parent < i, "parents come first");
  const MorphologyMeasures measures = measure(cell);
  require(std::isfinite(measures.total_length_um), "the length is finite");
  require(measures.tips >= measures.stems, "each stem has a tip");
}

}  // namespace ramulus::fuzz
