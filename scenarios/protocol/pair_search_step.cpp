#include "scenarios/protocol/pair_search_step.hpp"

namespace ramulus {

bool PairSearchStep::resume(Lab& lab) {
  if (TrainStep::resume(lab)) return true;
  choose(lab.notebook);
  return false;
}

// Of all pairs, the one whose rates differ most. An electrode that the user chose keeps its role.
void PairSearchStep::choose(Notebook& notebook) const {
  const auto chosen_trained = notebook.trained;
  const auto chosen_evoking = notebook.evoking;
  double widest_gap_hz = -1;
  for (const auto& [trained, late] : notebook.electrodes) {
    for (const auto& [evoking, early] : notebook.electrodes) {
      if (trained != chosen_trained.value_or(trained) || evoking != chosen_evoking.value_or(evoking))
        continue;
      if (!can_pair(late, early)) continue;
      const double gap_hz = std::abs(*late.rate_hz - *early.rate_hz);
      if (gap_hz <= widest_gap_hz) continue;
      widest_gap_hz = gap_hz;
      notebook.trained = trained;
      notebook.evoking = evoking;
    }
  }
}

bool PairSearchStep::can_pair(const ElectrodeNotes& trained, const ElectrodeNotes& evoking) const {
  constexpr double rounding_hz = 1e-9;
  if (!trained.threshold_mv || !trained.rate_hz || !evoking.threshold_mv || !evoking.rate_hz) return false;
  return trained.waveform == evoking.waveform &&
         std::abs(*trained.rate_hz - *evoking.rate_hz) >= criteria_.rate_gap_hz - rounding_hz &&
         *trained.latency_ms - *evoking.latency_ms > criteria_.latency_gap_ms &&
         stimulation().in_range(stimulation().stronger(*trained.threshold_mv, -1)) &&
         stimulation().in_range(stimulation().stronger(*evoking.threshold_mv, 1));
}

}  // namespace ramulus
