#pragma once

#include "models/lattice/training.hpp"

namespace ramulus::lattice {

/// A face before it is rounded. Its margins lie at a distance of `margin` on either side.
struct Plane {
  Direction normal;  ///< Of length 1.
  double offset = 0;
  double margin = 0;
  double cost = 0;  ///< What `separate` minimised.

  [[nodiscard]] double height(Point x) const { return dot(normal, x) + offset; }
};

/// The plane with a soft margin between two sets of rows: with `y` = 1 above and -1 below, it minimises
/// `|w|² / 2 + firmness * Σ max(0, 1 - y (w·x + b))²`. A good guess only saves time.
Plane separate(const Samples& samples, const RowList& above, const RowList& below, double firmness,
               const Plane* guess = nullptr);

/// Rounds the plane's normal to spike counts, and mends the error: each of several roundings is pivoted
/// about the rows within the margins, and the one that suits them best is kept.
Face round_plane(const Plane& plane, const Samples& samples, const RowList& above, const RowList& below,
                 int most_spikes);

}  // namespace ramulus::lattice
