#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/electrodes/rig.hpp"

namespace ramulus {

/// What an electrode's latest measurements found, for later steps to use.
struct ElectrodeNotes {
  std::optional<double> threshold_mv;
  std::optional<double> latency_ms;
  std::optional<int> waveform;
  std::optional<double> rate_hz;  ///< Where a latency probe settled: the critical frequency.
};

struct ThresholdResult {
  std::string step;
  int electrode = 0;
  std::optional<double> threshold_mv;  ///< None if the strongest pulse did not reach it.
  std::optional<double> latency_ms;
  std::optional<int> waveform;
};

struct TrainResult {
  std::string step;
  int electrode = 0;
  double amplitude = 0;
  double frequency_hz = 0;
  int pulses = 0;
  int responses = 0;
  double rate_hz = 0;  ///< Over the last pulses.
  std::optional<double> first_latency_ms;
  std::optional<double> last_latency_ms;

  /// What grows while the train is under way.
  void archive_counts(Fields& row);
};

struct PairingResult {
  std::string step;
  int electrode = 0;  ///< The trained one.
  int pairs = 0;
  int evoked = 0;                      ///< The pairs in which the evoking pulse got a spike.
  std::optional<Time> time_to_effect;  ///< Until the trained pulse first got one of its own.

  /// What grows while the pairing is under way.
  void archive_counts(Fields& row);
};

/// What the protocol has found at the present placement. It keeps each step's latest result for each
/// electrode, so it does not grow with repetition.
struct Notebook {
  std::optional<int> trained;
  std::optional<int> evoking;
  std::map<int, ElectrodeNotes> electrodes;
  std::vector<ThresholdResult> thresholds;
  std::vector<TrainResult> trains;
  std::vector<PairingResult> pairings;
  std::map<std::string, std::string> skipped;  ///< By step, why it could not be done.

  [[nodiscard]] bool has_pair() const { return trained && evoking; }

  template <class Result>
  static void enter(std::vector<Result>& results, const Result& latest) {
    std::erase_if(results, [&](const Result& old) {
      return old.step == latest.step && old.electrode == latest.electrode;
    });
    results.push_back(latest);
  }

  void archive(const Archive& state, Bounds known_electrodes);
};

}  // namespace ramulus
