#pragma once

#include "models/trees/examples.hpp"
#include "models/trees/model.hpp"

// The weighted sums of a tile and their derivatives, in vectors. Arrays of rows are indexed by input or by
// unit. A delta is the loss's derivative by a level, and a pull that by an output.

namespace ramulus::trees {

/// Consecutive units that hear the same sources, so that each source is fetched once for all of them.
/// A dense layer and the same leaf of every class's tree both make bundles.
struct Bundle {
  std::uint32_t first = 0;
  std::uint32_t units = 0;
};

/// Of the units from `first` to before `end` that hear anything.
std::vector<Bundle> find_bundles(const Links& links, std::uint32_t first, std::uint32_t end);

/// The tiles of a batch, each `stride` rows after the one before.
struct Tiling {
  std::size_t tiles = 1;
  std::size_t stride = 0;
};

/// Weights are those of the whole model. A gradient begins with the first unit that is asked for.
struct Sums {
  /// Each unit's bias, less its offset.
  void (*begin_levels)(const Model& model, Row* levels);
  void (*add_links)(const Links& links, const float* weights, std::span<const Bundle> bundles,
                    const Row* sources, Row* levels);
  void (*pull_back)(const Links& links, const float* weights, std::span<const Bundle> bundles,
                    const Row* deltas, Row* pulls);
  void (*link_gradient)(const Links& links, std::span<const Bundle> bundles, const Row* sources,
                        const Row* deltas, Tiling tiling, float* gradient);
  void (*add_crosses)(const Crosses& crosses, const float* weights, std::size_t unit, const Row* inputs,
                      Row* levels);
  void (*cross_gradient)(const Crosses& crosses, std::size_t unit, const Row* inputs, const Row* deltas,
                         Tiling tiling, float* gradient);
  /// Over all lanes and tiles, for each of `count` rows.
  void (*totals)(const Row* rows, std::size_t count, Tiling tiling, float* totals);
};

/// The fastest that this processor can run.
const Sums& sums();

}  // namespace ramulus::trees
