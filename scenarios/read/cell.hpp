#pragma once

#include "models/dendrites/cell_type.hpp"
#include "scenarios/read/shape.hpp"

namespace ramulus {

/// The soma, dendrites and learning of `[cell]` or of a population. `usual` has the defaults of learning.
CellType read_cell_type(const Section& cell, const Shape& shape, Plasticity usual);

}  // namespace ramulus
