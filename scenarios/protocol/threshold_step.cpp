#include "scenarios/protocol/threshold_step.hpp"

namespace ramulus {

void ThresholdStep::begin(Lab& lab) {
  electrodes_ = resolve(settings_.electrodes, lab);
  current_ = 0;
  rung_ = {};
}

bool ThresholdStep::resume(Lab& lab) {
  for (const Trial& trial : lab.take_trials()) {
    if (!trial.response) continue;
    if (rung_.responses++ == 0) rung_.waveform = trial.response->waveform;
    rung_.latency_sum_ms += *trial.latency_ms();
  }
  if (rung_.given == settings_.pulses) judge_rung(lab);
  if (current_ == electrodes_.size()) return false;

  const Stimulation& stimulation = settings_.stimulation;
  const Time period = beat(0, 1, settings_.frequency_hz);
  stimulation.give({electrodes_[current_], lab.now(), stimulation.duration, amplitude_mv()}, period, lab);
  ++rung_.given;
  lab.wait_until(lab.now() + period);
  return true;
}

void ThresholdStep::judge_rung(Lab& lab) {
  ThresholdResult result{name(), electrodes_[current_], {}, {}, {}};
  if (rung_.responses >= settings_.needed) {
    result.threshold_mv = amplitude_mv();
    result.latency_ms = rung_.latency_sum_ms / rung_.responses;
    result.waveform = rung_.waveform;
  } else {
    rung_ = {.height = rung_.height + 1};
    if (settings_.stimulation.in_range(amplitude_mv())) return;
  }
  ElectrodeNotes& notes = lab.notebook.electrodes[result.electrode];
  notes = {result.threshold_mv, result.latency_ms, result.waveform, notes.rate_hz};
  Notebook::enter(lab.notebook.thresholds, result);
  lab.journal().measured(result);
  ++current_;
  rung_ = {};
}

double ThresholdStep::amplitude_mv() const {
  return settings_.stimulation.stronger(settings_.stimulation.weakest_mv, rung_.height);
}

void ThresholdStep::archive_progress(const Archive& state, Fields& row, Bounds electrodes) {
  Fields& table = state.table("electrodes");
  table.list(electrodes_, [&](int& electrode) { table.integer("electrode", electrode, electrodes); });
  row.index("electrodes_done", current_, electrodes_.size());
  row.count("amplitudes_tried", rung_.height);
  row.integer("pulses", rung_.given, {0, settings_.pulses});
  row.count("responses", rung_.responses);
  row.integer("waveform", rung_.waveform, any_waveform);
  row.number("latency_sum", rung_.latency_sum_ms, "ms");
}

}  // namespace ramulus
