#include "scenarios/run/simulation.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "scenarios/run/checkpoint.hpp"
#include "scenarios/run/summary.hpp"

namespace ramulus {

Simulation::Simulation(Scenario& scenario, const RunOptions& options, const Checkpoint* checkpoint)
    : scenario_(scenario), options_(options), experiment_(scenario, options.threads) {
  if (checkpoint != nullptr) load_state(*checkpoint, experiment_);
  if (scenario.protocol.size() == 0) {
    const Time end = experiment_.began + scenario.duration;
    if (end < now()) {
      throw InputError({scenario.checkpoint.load->string()},
                       fmt::format("was saved after {:g} ms, which is past duration_ms",
                                   to_ms(now() - experiment_.began)));
    }
    experiment_.lab.wait_until(end);
  }
  const Time save_at = experiment_.began + scenario.checkpoint.save_at;
  if (save_at >= now()) save_at_ = std::min(save_at, never);

  if (options.output) file_.emplace(*options.output, options.overwrite, scenario.provenance);
  probes_.emplace(scenario.recording.probes, experiment_.culture, experiment_.rig, experiment_.readings,
                  file_ ? &*file_ : nullptr);
  if (!file_) return;
  file_->attribute("/", "start_ms", to_ms(now()));
  recording_.emplace(scenario, experiment_.culture, experiment_.rig, *file_);
  if (log() == nullptr) return;
  experiment_.lab.write_to(*log());
  if (scenario.checkpoint.resumes) load_sweeps(*checkpoint, *log());
}

bool Simulation::go(const std::function<void(const Observation&)>& watch) {
  while (!options_.keep_going || options_.keep_going(progress())) {
    if (now() == save_at_) {
      save();
    } else if (now() < experiment_.lab.wakes_at()) {
      const Observation& seen = advance();
      if (watch) watch(seen);
    } else if (!proceed()) {
      return true;
    }
  }
  return false;
}

std::string Simulation::finish(bool finished) {
  if (scenario_.checkpoint.save && !saved_) save();
  std::string summary = text_of(summarise(experiment_, finished));
  if (recording_) {
    recording_->finish();
    file_->attribute("/", "stop_ms", to_ms(now()));
    file_->finish(summary, finished);
  }
  return summary;
}

Progress Simulation::progress() const {
  const Sequence& protocol = scenario_.protocol;
  const double fraction =
      protocol.size() > 0 ? static_cast<double>(protocol.done()) / static_cast<double>(protocol.size())
                          : to_ms(now() - experiment_.began) / to_ms(std::max<Time>(scenario_.duration, 1));
  return {fraction, now(), experiment_.lab.step()};
}

bool Simulation::proceed() {
  const std::size_t done = scenario_.protocol.done();
  const bool goes_on = scenario_.protocol.proceed(experiment_.lab);
  if (goes_on && scenario_.protocol.done() != done) {
    spdlog::debug("{:.3f} s: step '{}'", to_ms(now()) / 1000, experiment_.lab.step());
  }
  return goes_on;
}

const Observation& Simulation::advance() {
  const Time next_sample = std::min(probes_->next_sample(), log() != nullptr ? log()->next_sample() : never);
  const Time until = std::min({experiment_.lab.wakes_at(), save_at_, next_sample + 1});
  const Observation& seen = experiment_.rig.advance(until);
  for (const Spike& spike : seen.spikes) experiment_.firing[spike.source].add(spike.time);
  experiment_.lab.hear(seen.responses);
  probes_->record();
  if (recording_) recording_->record(seen);
  return seen;
}

void Simulation::save() {
  write_checkpoint(*scenario_.checkpoint.save, options_.overwrite, save_state(experiment_, log()));
  spdlog::info("saved the state at {:g} ms in {}", to_ms(now()), scenario_.checkpoint.save->string());
  save_at_ = never;
  saved_ = true;
}

}  // namespace ramulus
