#pragma once

#include <memory>

#include "models/morphology/morphology.hpp"
#include "models/trees/examples.hpp"
#include "models/trees/model.hpp"

namespace ramulus::trees {

/// Which inputs the synapses of a tree get, leaf after leaf. Inputs are used again once they run out.
enum class Assignment : std::uint8_t {
  rows,    ///< In their order.
  random,  ///< In a new random order for each round.
  patches  ///< For each leaf, a square of the image at a random place.
};

/// The shape of a network. Every class's tree has the same shape and inputs, and values of its own.
struct Architecture {
  /// Of a tree, from the synapses on a leaf to the children of the root. After dense units, of the layers
  /// between those and the dense outputs.
  std::vector<std::uint32_t> fan_in;
  std::uint32_t dense_units = 0;                 ///< Shared by the classes, and each hears every input.
  std::uint32_t perceptrons = 0;                 ///< For each class, and nothing else.
  std::shared_ptr<const Morphology> morphology;  ///< A unit for each segment, and one for the soma.
  std::uint32_t synapses = 0;                    ///< Spread evenly along the morphology.
  Assignment assignment = Assignment::rows;
  std::uint32_t crosses = 0;  ///< For each dense unit or perceptron.
  std::uint32_t cross_order = 3;
  Curve curve = Curve::sigmoid;
  Readout readout = Readout::sigmoid;
  bool paper_start = false;  ///< Weights of deviation 1, in place of ones scaled by the fan-in.
  bool unit_gains = false;   ///< Whether all gains start at 1.

  struct Size {
    double units = 0;
    double weights = 0;
  };
  /// Without building it.
  [[nodiscard]] Size size(std::size_t inputs, std::size_t classes) const;
};

/// How many different crosses some inputs make.
double possible_crosses(std::size_t inputs, std::size_t order);

/// An untrained model. Crosses are drawn among `live_inputs`, which must make enough of them.
Model build(const Architecture& architecture, const Examples& examples, std::uint32_t classes,
            const std::vector<std::uint32_t>& live_inputs, Random random);

}  // namespace ramulus::trees
