#pragma once

#include <vector>

#include "models/morphology/morphology.hpp"

namespace ramulus {

/// The types of sample, as in SWC. Any other number is a dendrite too.
inline constexpr int soma_type = 1;
inline constexpr int axon_type = 2;
inline constexpr int basal_type = 3;
inline constexpr int apical_type = 4;

/// A traced point. The model has no use for its radius.
struct Sample {
  Point point;
  int type = basal_type;
  int parent = no_parent;  ///< An index into the samples.

  [[nodiscard]] bool is_dendritic() const { return type != soma_type && type != axon_type; }
};

/// A cell as it was traced, in µm. A parent comes before its children; beyond that, no result depends on
/// the order of the samples.
struct Reconstruction {
  std::vector<Sample> samples;

  /// Whether the edge from the sample to its parent is dendritic at both ends. Only such edges count.
  [[nodiscard]] bool ends_cable(const Sample& sample) const {
    return sample.is_dendritic() && sample.parent != no_parent && samples[sample.parent].is_dendritic();
  }
  [[nodiscard]] bool is_stem(const Sample& sample) const {
    return sample.is_dendritic() && !ends_cable(sample);
  }
};

/// Takes samples in any order, and puts parents first. Throws CycleError with an index into `samples`.
Reconstruction with_parents_first(std::vector<Sample> samples);

/// Where tracing began outside the soma and passed through it, reverses the edges on the way, so that
/// every tree leads away from the soma. Returns how many roots moved.
int root_at_soma(Reconstruction& reconstruction);

struct MorphologyMeasures {
  int stems = 0;  ///< Dendritic samples without a dendritic parent.
  int tips = 0;   ///< Dendritic samples without a dendritic child.
  double total_length_um = 0;
  double longest_path_um = 0;  ///< Along the cable, from a stem to a tip.

  bool operator==(const MorphologyMeasures&) const = default;
};

MorphologyMeasures measure(const Reconstruction& reconstruction);

}  // namespace ramulus
