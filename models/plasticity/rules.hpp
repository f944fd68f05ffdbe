#pragma once

#include "sim/archive.hpp"
#include "sim/time.hpp"

namespace ramulus {

/// Some of the three learning rules.
struct RuleSet {
  bool dendritic = false;
  bool synaptic = false;
  bool stdp = false;

  [[nodiscard]] bool any() const { return dendritic || synaptic || stdp; }
  [[nodiscard]] bool acts_on_synapses() const { return synaptic || stdp; }

  void archive(Fields& row) {
    row.flag("dendritic", dendritic);
    row.flag("synaptic", synaptic);
    row.flag("stdp", stdp);
  }
};

/// The pairing of spikes with sub-threshold arrivals. Input that follows a spike is strengthened.
struct PairingRule {
  double rate = 0.002;
  Time window = 50 * millisecond;
  Time tau = 15 * millisecond;
  Time pace_memory = second;  ///< Pairings within about this time take larger steps. At 0 none does.
  double pace_limit = 6;

  /// The largest relative change of a gain in one pairing. It must be below 1.
  [[nodiscard]] double largest_step() const { return pace_memory > 0 ? rate * pace_limit : rate; }
};

/// Textbook pair STDP, all pairs counted, adding to a synapse's gain.
struct StdpRule {
  double potentiation = 0.005;
  double depression = 0.00525;
  Time potentiation_tau = 20 * millisecond;
  Time depression_tau = 20 * millisecond;
};

struct Plasticity {
  RuleSet rules;
  PairingRule dendritic;
  double spread_um = 50;  ///< How far toward the soma the dendritic rule reaches.
  PairingRule synaptic;
  StdpRule stdp;
  double min_gain = 0.01;
  double max_gain = 10;
};

}  // namespace ramulus
