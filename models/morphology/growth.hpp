#pragma once

#include "models/morphology/reconstruction.hpp"
#include "sim/random.hpp"

namespace ramulus {

/// The shape of a cortical neuron grown flat in a dish. The rule and its defaults are ours.
struct Growth {
  int min_trees = 3;  ///< The number of trees is drawn from this range, within 1 to 64.
  int max_trees = 5;
  double min_reach_um = 350;   ///< Each tip's distance along the cable is drawn from this range,
  double max_reach_um = 500;   ///< within 10 to 5,000.
  int tips_per_tree = 3;       ///< 1 to 256.
  double fork_angle_deg = 60;  ///< The mean angle between sister branches, 0 to 180.
  double wander_deg = 20;      ///< How far the cable strays to each side of its heading, 0 to 90.
};

/// Throws MorphologyError, naming the field, if one is out of its range.
Reconstruction grow(const Growth& growth, Random random);

}  // namespace ramulus
