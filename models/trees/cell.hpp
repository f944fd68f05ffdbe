#pragma once

#include "models/dendrites/cell_type.hpp"
#include "models/trees/model.hpp"

namespace ramulus::trees {

/// Trained trees as one cell for the event engine, with a tree and a terminal for each class. A unit becomes
/// two segments: one with its amplifier, and below that one with its gain. Nothing delays or fires, so once
/// all pulses are in, each terminal's level is its class's score, less what has leaked.
struct TrainedCell {
  struct Synapse {
    int segment = 0;
    double weight_mv = 0;
  };

  std::shared_ptr<const CellType> type;
  std::vector<std::vector<Synapse>> by_input;  ///< An input's pulses are its value times these weights.
  std::vector<Synapse> biases;                 ///< Pulses that come with every volley.
};

/// Throws a MorphologyError that says why the models make no cell.
TrainedCell make_cell(std::span<const Model> members, Time tau);

}  // namespace ramulus::trees
