#include "scenarios/live_rig.hpp"

#include <fmt/format.h>

#include "scenarios/format/scenario_file.hpp"
#include "scenarios/format/suggest.hpp"
#include "scenarios/protocol/control_steps.hpp"
#include "scenarios/read/protocol.hpp"
#include "scenarios/run/checkpoint.hpp"
#include "scenarios/run/simulation.hpp"

namespace ramulus {
namespace {

constexpr const char* live = "live";  // The kind of every phase, and the step of pulses outside one.

double checked(const char* call, const char* name, double value, Range range) {
  if (range.holds(value)) return value;
  throw InputError({call}, fmt::format("{} must be {}, not {:g}", name, range.text(), value));
}

Range time_left_ms(Time from) { return {0, to_ms(longest_run - from)}; }

// Pulses are recorded only in a run with a protocol, so a plain duration becomes a rest.
void give_protocol(Scenario& scenario) {
  std::vector<std::unique_ptr<Step>> steps;
  steps.push_back(std::make_unique<RestStep>(StepHeading{"start", "rest", {}}, scenario.duration,
                                             RestStep::Bath::unchanged));
  scenario.protocol = Sequence(std::move(steps));
  scenario.checkpoint.protocol_settings["the live rig"] = "in use";  // Only another can resume this.
  std::erase_if(scenario.warnings,
                [](const std::string& text) { return text.starts_with("nothing drives"); });
}

}  // namespace

LiveRig::LiveRig(ScenarioFile& file, RunOptions options)
    : scenario_(read_scenario(file)), options_(std::move(options)) {
  if (scenario_.task) {
    throw InputError({scenario_.path.string()},
                     fmt::format("a rig needs a simulation, and this is of the kind '{}'", scenario_.kind));
  }
  scenario_.provenance.by_live_rig = true;
  if (scenario_.protocol.size() == 0) give_protocol(scenario_);
  files_ = std::make_unique<RunFiles>(scenario_, options_);
  simulation_ = std::make_unique<Simulation>(scenario_, options_, *files_);
  // A rig that was saved within an advance does not complete it unasked.
  if (scenario_.protocol.done() == scenario_.protocol.size()) experiment().lab.wait_until(now());
  if (!simulation_->go()) {
    close(false);
    return;
  }
  experiment().lab.enter_step(live, {});
}

LiveRig::~LiveRig() = default;

Experiment& LiveRig::experiment() const {
  if (!simulation_) throw RunError("the rig is closed");
  return simulation_->experiment();
}

Time LiveRig::now() const { return experiment().rig.now(); }

std::string LiveRig::label_of(int electrode) const { return experiment().rig.label_of(electrode); }

std::map<std::string, int> LiveRig::found_pair() const {
  const Notebook& notebook = experiment().lab.notebook;
  if (!notebook.has_pair()) return {};
  return {{"trained", *notebook.trained}, {"evoking", *notebook.evoking}};
}

std::map<std::string, std::string> LiveRig::electrodes() const {
  std::map<std::string, std::string> labels;
  for (const auto& names : {scenario_.electrode_names, found_pair()}) {
    for (const auto& [name, electrode] : names) labels.emplace(name, label_of(electrode));
  }
  return labels;
}

int LiveRig::electrode_named(const std::string& name) const {
  const auto& names = scenario_.electrode_names;
  if (const auto found = names.find(name); found != names.end()) return found->second;
  if (const auto pair = found_pair(); pair.contains(name)) return pair.at(name);
  if (names.empty()) throw InputError({"stimulate"}, "the scenario has no electrodes: add [array]");
  std::vector<std::string> known;
  for (const auto& [other, label] : electrodes()) known.push_back(other);
  throw InputError({"stimulate"}, fmt::format("there is no electrode '{}'{}", name, suggest(name, known)));
}

std::uint64_t LiveRig::stimulate(const LivePulse& pulse) {
  const char* call = pulse.electrode ? "stimulate" : "inject";
  const auto& patch = scenario_.rig.patch;
  Stimulus stimulus;
  if (pulse.electrode) {
    stimulus.electrode = electrode_named(*pulse.electrode);
    stimulus.amplitude = checked(call, "amplitude_mv", pulse.amplitude, amplitude_range_mv);
  } else if (patch && scenario_.network.populations[patch->cell.population].type->pipette) {
    stimulus.electrode = pipette;
    stimulus.amplitude = checked(call, "amplitude_pa", pulse.amplitude, amplitude_range_pa);
  } else {
    throw InputError({call}, "needs a pipette: add [patch] with pipette = true");
  }
  if (pulse.sweep && !patch) throw InputError({call}, "sweep needs a [patch]");
  stimulus.duration = from_ms(checked(call, "duration_ms", pulse.duration_ms, duration_range_ms));
  const Time window = from_ms(checked(call, "window_ms", pulse.window_ms, duration_range_ms));
  if (window <= stimulus.duration)
    throw InputError({call}, "window_ms must be longer than the pulse, or its spike would be missed");
  stimulus.onset = now() + from_ms(checked(call, "delay_ms", pulse.delay_ms, time_left_ms(now() + window)));
  return experiment().lab.give({stimulus, window}, pulse.sweep);
}

void LiveRig::advance(double duration_ms) {
  experiment().lab.wait_until(now() +
                              from_ms(checked("advance", "duration_ms", duration_ms, time_left_ms(now()))));
  run_until_woken();
}

bool LiveRig::run_until_woken() {
  Lab& lab = experiment().lab;
  spikes_.clear();
  detections_.clear();
  try {
    const bool arrived = simulation_->go([this](const Observation& seen) {
      spikes_.insert(spikes_.end(), seen.spikes.begin(), seen.spikes.end());
      detections_.insert(detections_.end(), seen.detections.begin(), seen.detections.end());
    });
    lab.wait_until(now());
    trials_ = lab.take_trials();
    return arrived;
  } catch (...) {
    release();  // It has completed its files.
    throw;
  }
}

bool LiveRig::wait_for_trials() { return !experiment().lab.wait_for_trials() || run_until_woken(); }

void LiveRig::block_synapses(bool blocked) { experiment().lab.block_synapses(blocked); }

void LiveRig::begin_phase(const std::string& name, bool frozen) {
  if (phase_began_)
    throw InputError({"phase"}, fmt::format("'{}' cannot begin inside '{}'", name, experiment().lab.step()));
  if (!wait_for_trials()) return;
  experiment().lab.enter_step(name, {frozen, frozen, frozen});
  phase_began_ = now();
}

void LiveRig::end_phase(bool waits_for_trials) {
  if (!phase_began_ || !is_open()) return;
  if (waits_for_trials) wait_for_trials();
  Lab& lab = experiment().lab;
  lab.journal().step_ended(lab.step(), live, *std::exchange(phase_began_, std::nullopt), now());
  lab.enter_step(live, {});
}

std::size_t LiveRig::population_named(const char* call, const std::optional<std::string>& name) const {
  const std::vector<Population>& populations = experiment().scenario.network.populations;
  // Recorded sources come last, and are never meant unless they are named.
  const std::size_t simulated = populations.size() - (scenario_.source_names.empty() ? 0 : 1);
  if (!name && simulated == 1) return 0;
  std::vector<std::string> known;
  for (const Population& population : populations) {
    if (population.name == name) return known.size();
    known.push_back(population.name);
  }
  if (!name) throw InputError({call}, fmt::format("name a population, such as '{}'", known.front()));
  throw InputError({call}, fmt::format("there is no population '{}'{}", *name, suggest(*name, known)));
}

LiveRig::Spikes LiveRig::spikes(const std::optional<std::string>& population) const {
  Spikes found;
  const auto add = [&](Time time, std::int64_t cell) {
    found.times_ms.push_back(to_ms(time));
    found.cells.push_back(cell);
  };
  if (population == "array" && scenario_.rig.array_records) {
    for (const Detection& detection : detections_) add(detection.time, detection.electrode);
    return found;
  }
  const std::size_t index = population_named("spikes", population);
  for (const Spike& spike : spikes_) {
    const CellId id = experiment().culture.cell_of(spike.source);
    if (id.population == index) add(spike.time, id.cell);
  }
  return found;
}

LiveRig::Gains LiveRig::gains(const std::optional<std::string>& population) const {
  const std::size_t index = population_named("gains", population);
  const Population& described = scenario_.network.populations[index];
  if (!described.type || described.type->segments.empty())
    throw InputError({"gains"}, fmt::format("'{}' has no dendrites", described.name));
  Gains gains{described.size, {}};
  gains.values.reserve(gains.cells * described.type->segments.size());
  experiment().culture.for_each_gain(index, [&](auto, auto, double gain) { gains.values.push_back(gain); });
  return gains;
}

void LiveRig::save(const std::filesystem::path& path, bool overwrite) {
  static_cast<void>(experiment());
  Checkpoint state = simulation_->state();
  files_->stamp(state);
  Scenario guarded;
  guarded.path = scenario_.path;
  guarded.provenance = scenario_.provenance;
  guarded.checkpoint.load = scenario_.checkpoint.load;
  guarded.checkpoint.save = path;
  RunOptions options;
  options.overwrite = overwrite;
  const std::optional<std::filesystem::path>& own = scenario_.checkpoint.save;
  if (options_.overwrite && own &&
      std::filesystem::weakly_canonical(std::filesystem::absolute(path)) ==
          std::filesystem::weakly_canonical(*own)) {
    check_targets(guarded, options);  // The rig holds this name itself, and may replace the file at its end.
    write_checkpoint(path, overwrite, state);
    return;
  }
  const Outputs reserved(guarded, options);
  write_checkpoint(path, overwrite, state);
}

const std::string& LiveRig::close(bool finished) {
  if (!simulation_) return summary_json_;
  finished = finished && wait_for_trials();
  end_phase(false);
  try {
    summary_json_ = simulation_->finish(finished);
  } catch (...) {
    release();
    throw;
  }
  release();
  return summary_json_;
}

void LiveRig::release() {
  simulation_.reset();
  files_.reset();
}

}  // namespace ramulus
