#pragma once

#include <string>
#include <vector>

#include "models/networks/culture.hpp"

namespace ramulus::test {

/// Listed pulses through one contact, at a place on a tree or else at a terminal.
struct Stimulus {
  CellId target;
  std::optional<Place> place;
  int terminal = 0;
  std::vector<std::pair<Time, double>> pulses_mv;
};

struct CurrentStep {
  CellId target;
  Time time = 0;
  double picoamperes = 0;
};

/// A stretch of a run. Levels and gains are read at its end.
struct Phase {
  Time until = 0;
  bool blocked = false;
  RuleSet frozen = {};
};

/// All that is done to a network, in a form that the engine and the reference can both run.
struct Experiment {
  Network network;
  std::vector<Stimulus> stimuli;
  std::vector<CurrentStep> currents;
  std::vector<Phase> phases;
};

/// The lists of numbers go by phase, population, cell, and then node or synapse.
struct Outcome {
  std::vector<Spike> spikes;
  std::vector<double> levels_mv;
  std::vector<double> gains;
  std::vector<double> synapse_gains;
  std::uint64_t synaptic_events = 0;
  std::vector<SavedState> states;  ///< At the end of each phase, if the manner asks for them.
};

/// Ways to run the engine, none of which may change the outcome.
struct Manner {
  unsigned threads = 1;
  std::uint32_t block_cells = 0;
  std::vector<Time> pauses = {};  ///< Ascending.
  bool observed = false;          ///< Watches every node, and reads every level after every window.
  bool reloaded = false;          ///< At each pause, saves the state and loads it into a fresh culture.
  bool reblocked = false;         ///< If so, each fresh culture has blocks of another size.
  bool saved = false;             ///< Saves the state at the end of each phase.
};

Outcome run_engine(const Experiment& experiment, const Manner& manner = {});

SavedState state_of(Culture& culture);
void load(const SavedState& saved, Culture& culture);

/// A population's synapses, cell by cell.
std::vector<SynapseView> synapses_of(const Culture& culture, std::size_t population);

/// The first difference, or nothing. Numbers may differ by `tolerance` times the larger of 1 and their size.
std::string difference(const Outcome& found, const Outcome& expected, double tolerance);

}  // namespace ramulus::test
