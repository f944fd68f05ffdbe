#pragma once

#include <limits>
#include <string>
#include <vector>

#include "models/morphology/morphology.hpp"

namespace ramulus {

/// Part of a cell: the segments that meet every criterion. An empty list is no constraint.
struct Selection {
  std::vector<int> types;
  std::vector<int> trees;
  std::vector<int> ids;
  std::vector<std::string> names;
  /// Bounds, both inclusive, on the distance along the cable to a segment's middle.
  double min_distance_um = 0;
  double max_distance_um = std::numeric_limits<double>::infinity();
};

/// The ids of the selected segments, in rising order.
std::vector<int> select(const Morphology& morphology, const Selection& selection);

}  // namespace ramulus
