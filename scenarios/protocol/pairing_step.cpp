#include "scenarios/protocol/pairing_step.hpp"

#include <fmt/format.h>

namespace ramulus {
namespace {

Time latency_of(int electrode, Lab& lab) {
  const auto latency_ms = lab.notebook.electrodes[electrode].latency_ms;
  if (!latency_ms) throw NotMeasured(fmt::format("no latency was measured for {}", lab.label_of(electrode)));
  return from_ms(*latency_ms);
}

}  // namespace

Stimulus PairingStep::plan(const Side& side, Lab& lab) const {
  const int electrode = resolve({side.electrode}, lab).front();
  return {electrode, 0, side.duration, side.amplitude.of(electrode, settings_.stimulation, lab)};
}

void PairingStep::begin(Lab& lab) {
  evoking_ = plan(settings_.evoking, lab);
  trained_ = plan(settings_.trained, lab);
  Time offset = settings_.lag;
  if (settings_.timed_at_soma)
    offset += latency_of(evoking_.electrode, lab) - latency_of(trained_.electrode, lab);
  evoking_.onset = std::max<Time>(0, -offset);
  trained_.onset = std::max<Time>(0, offset);
  start_ = lab.now();
  result_ = {name(), trained_.electrode, 0, 0, std::nullopt};
}

bool PairingStep::resume(Lab& lab) {
  for (const Trial& trial : lab.take_trials()) {
    if (!trial.response) continue;
    if (!trial.yields) {
      ++result_.evoked;
    } else if (!result_.time_to_effect) {
      result_.time_to_effect = trial.stimulus.onset - start_;
    }
  }
  if (result_.pairs < settings_.pairs) {
    give(evoking_, false, lab);
    give(trained_, true, lab);
    lab.wait_until(beat(start_, ++result_.pairs, settings_.frequency_hz));
    return true;
  }
  if (lab.wait_for_trials()) return true;
  Notebook::enter(lab.notebook.pairings, result_);
  return false;
}

void PairingStep::give(Stimulus stimulus, bool is_trained, Lab& lab) const {
  stimulus.onset += lab.now();
  settings_.stimulation.give(stimulus, beat(0, 1, settings_.frequency_hz), lab, is_trained);
}

void PairingStep::archive_progress(const Archive& state, Fields& row, Bounds electrodes) {
  row.integer("start", start_, {0, state.now()}, "ns");
  result_.archive_counts(row);
  evoking_.archive(state.row("evoking"), electrodes);
  trained_.archive(state.row("trained"), electrodes);
  result_.step = name();
  result_.electrode = trained_.electrode;
}

}  // namespace ramulus
