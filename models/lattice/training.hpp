#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/lattice/geometry.hpp"
#include "models/lattice/neuron.hpp"
#include "sim/random.hpp"

// The training methods. Each takes scaled samples and gives a neuron for each class.

namespace ramulus::lattice {

enum class Method : std::uint8_t { spike_train, elimination, merging, turned_boxes };

struct Training {
  Method method = Method::spike_train;
  bool readjust = true;  ///< Whether the faces of upright boxes move to the middle of the gap.
  int most_spikes = 64;  ///< Of one input in one sub-interval.
  Random random;
  /// Called many times a second. It may throw to stop the work.
  std::function<void()> pause = [] {};
};

/// The half-space where the sum of `spikes * (x + weight)` is not negative.
struct Face {
  struct Term {
    std::uint32_t input = 0;
    int spikes = 0;  ///< Negative for an inhibitory fibre.
    double weight = 0;
  };
  std::vector<Term> terms;  ///< By input.
};

/// A dendrite, and a neuron, whose faces have not been given their sub-intervals.
struct Region {
  int sign = 1;
  std::vector<Face> faces;
};
struct Outline {
  int sign = 1;
  std::vector<Region> regions;
};

/// The face whose normal is `spikes`, whole numbers that are not all 0, and which passes through `anchor`.
inline Face face_through(Point anchor, const Direction& spikes) {
  Face face;
  for (std::uint32_t input = 0; input < spikes.size(); ++input) {
    if (spikes[input] != 0) face.terms.push_back({input, static_cast<int>(spikes[input]), -anchor[input]});
  }
  return face;
}

/// The whole numbers nearest to a unit vector times `length`. The largest is never rounded away.
inline Direction round_to_spikes(const Direction& unit, double length) {
  Direction spikes;
  for (const double part : unit) spikes.push_back(std::round(part * length));
  const auto largest = std::ranges::max_element(unit, {}, [](double part) { return std::abs(part); });
  if (double& count = spikes[largest - unit.begin()]; count == 0) count = std::copysign(1, *largest);
  return spikes;
}

/// Elimination, with upright or turned boxes, and merging. Equal rows all take their commonest label, and of
/// several such the first.
std::vector<Outline> train_boxes(Samples samples, const Training& training);

/// Elimination with faces that turn one by one, and that may leave outliers on the wrong side.
std::vector<Outline> train_spike_trains(const Samples& samples, const Training& training);

/// The sets of rows that have equal features but not one label, in order of their first rows.
std::vector<RowList> contradictions(const Samples& samples);

/// Each row's fold. Every class is dealt evenly, in a random order.
std::vector<std::uint32_t> stratified_folds(const Samples& samples, std::uint32_t folds, Random random);

/// The rows whose fold or label is `mark`, or else all the others.
RowList rows_with(const std::vector<std::uint32_t>& marks, std::uint32_t mark, bool equal);

}  // namespace ramulus::lattice
