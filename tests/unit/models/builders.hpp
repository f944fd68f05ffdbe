#pragma once

#include <numeric>

#include "models/morphology/assembly.hpp"
#include "tests/reference/experiment.hpp"

namespace ramulus::test {

/// A cell whose segments do not tire, with one threshold everywhere. Without segments it is a point.
inline CellType cell_type(const std::vector<WrittenSegment>& written, double threshold_mv) {
  CellType type;
  if (!written.empty()) type.morphology = std::make_shared<Morphology>(assemble(written));
  SegmentParameters segment;
  segment.threshold_mv = type.soma.threshold_mv = threshold_mv;
  segment.tiring = {};
  type.segments.assign(written.size(), segment);
  return type;
}

/// One population, named "cells".
inline Network network_of(const CellType& type, std::uint32_t size = 1) {
  Network network;
  network.populations.push_back({"cells", size, std::make_shared<CellType>(type), {}, {}});
  return network;
}

inline Sites first_terminal() { return {{}, {0}, {}, false}; }

/// From the first population onto itself.
inline Connection recurrent(const decltype(Connection::rule)& rule, double weight_mv = 1,
                            const Sites& sites = first_terminal()) {
  return {"recurrent", 0, 0, rule, Distribution::constant(weight_mv), Distribution::constant(1), sites};
}

/// One synapse on each cell of the first population.
inline Input drive_of(const Network& network, const decltype(Input::drive)& drive, double weight_mv,
                      const Sites& sites = first_terminal()) {
  std::vector<std::uint32_t> cells(network.populations[0].size);
  std::iota(cells.begin(), cells.end(), 0);
  return {"drive", 0, cells, drive, 1, Distribution::constant(weight_mv), sites};
}

}  // namespace ramulus::test
