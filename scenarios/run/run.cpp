#include "scenarios/run/run.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <set>

#include "scenarios/run/checkpoint.hpp"
#include "scenarios/run/recording.hpp"
#include "scenarios/run/summary.hpp"
#include "sim/staged_file.hpp"

namespace ramulus {
namespace {

class Stopwatch {
 public:
  /// The seconds since the last call.
  double lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

std::filesystem::path resolved(const std::filesystem::path& path) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
}

void check_targets(const Scenario& scenario, const RunOptions& options) {
  std::vector<std::filesystem::path> outputs = outputs_of(scenario);
  if (options.output) outputs.push_back(*options.output);
  if (outputs.empty()) return;
  std::set<std::filesystem::path> taken;
  for (const InputFile& input : scenario.provenance.inputs) taken.insert(resolved(input.path));
  // A checkpoint may replace the one that was loaded.
  const CheckpointPlan& plan = scenario.checkpoint;
  if (plan.save && plan.load && resolved(*plan.load) == resolved(*plan.save))
    taken.erase(resolved(*plan.save));
  for (const std::filesystem::path& output : outputs) {
    if (std::error_code absent; std::filesystem::equivalent(scenario.path, output, absent))
      throw InputError({output.string()}, "is the scenario itself; choose another output");
    StagedFile::check_target(output, options.overwrite);
    if (!taken.insert(resolved(output)).second)
      throw InputError({output.string()}, "the scenario itself uses this file; choose another output");
  }
}

std::string text_of(const nlohmann::ordered_json& summary) {
  return summary.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

RunResult run_task(const Scenario& scenario, const RunOptions& options) {
  RunResult result;
  Stopwatch clock;
  std::optional<RunWriter> file;
  if (options.output) file.emplace(*options.output, options.overwrite, scenario.provenance);
  nlohmann::ordered_json summary = {
      {"finished", false}, {"seed", scenario.provenance.seed}, {"kind", scenario.kind}};
  result.build_seconds = clock.lap();
  result.finished = scenario.task->run(options, file ? &*file : nullptr, summary);
  result.run_seconds = clock.lap();
  summary["finished"] = result.finished;
  result.summary_json = text_of(summary);
  if (file) file->finish(result.summary_json, result.finished);
  return result;
}

// Drives an experiment from its start, or from a checkpoint, to its end.
class Run {
 public:
  Run(Scenario& scenario, const RunOptions& options, const Checkpoint* checkpoint)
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
    recording_.emplace(scenario, experiment_.culture, experiment_.rig, *file_);
    if (log() == nullptr) return;
    experiment_.lab.write_to(*log());
    if (scenario.checkpoint.resumes) load_sweeps(*checkpoint, *log());
  }

  // False if it was stopped.
  bool go() {
    spdlog::debug("built {} synapses", experiment_.culture.synapses());
    while (!options_.keep_going || options_.keep_going(progress())) {
      if (now() == save_at_) {
        save();
      } else if (now() < experiment_.lab.wakes_at()) {
        advance();
      } else if (!proceed()) {
        return true;
      }
    }
    return false;
  }

  std::string finish(bool finished) {
    if (scenario_.checkpoint.save && !saved_) save();
    std::string summary = text_of(summarise(experiment_, finished));
    if (recording_) {
      recording_->finish();
      file_->finish(summary, finished);
    }
    return summary;
  }

 private:
  [[nodiscard]] Time now() const { return experiment_.rig.now(); }
  [[nodiscard]] ProtocolLog* log() { return recording_ ? recording_->log() : nullptr; }

  [[nodiscard]] Progress progress() const {
    const Sequence& protocol = scenario_.protocol;
    const double fraction =
        protocol.size() > 0 ? static_cast<double>(protocol.done()) / static_cast<double>(protocol.size())
                            : to_ms(now() - experiment_.began) / to_ms(std::max<Time>(scenario_.duration, 1));
    return {fraction, now(), experiment_.lab.step()};
  }

  bool proceed() {
    const std::size_t done = scenario_.protocol.done();
    const bool goes_on = scenario_.protocol.proceed(experiment_.lab);
    if (goes_on && scenario_.protocol.done() != done) {
      spdlog::debug("{:.3f} s: step '{}'", to_ms(now()) / 1000, experiment_.lab.step());
    }
    return goes_on;
  }

  void advance() {
    const Time next_sample =
        std::min(probes_->next_sample(), log() != nullptr ? log()->next_sample() : never);
    const Time until = std::min({experiment_.lab.wakes_at(), save_at_, next_sample + 1});
    const Observation& seen = experiment_.rig.advance(until);
    for (const Spike& spike : seen.spikes) experiment_.firing[spike.source].add(spike.time);
    experiment_.lab.hear(seen.responses);
    probes_->record();
    if (recording_) recording_->record(seen);
  }

  void save() {
    write_checkpoint(*scenario_.checkpoint.save, options_.overwrite, save_state(experiment_, log()));
    spdlog::info("saved the state at {:g} ms in {}", to_ms(now()), scenario_.checkpoint.save->string());
    save_at_ = never;
    saved_ = true;
  }

  Scenario& scenario_;
  const RunOptions& options_;
  Experiment experiment_;
  std::optional<RunWriter> file_;
  std::optional<Probes> probes_;
  std::optional<Recording> recording_;
  Time save_at_ = never;
  bool saved_ = false;
};

}  // namespace

void check_checkpoint(const Scenario& scenario, InputCache* cache) {
  if (scenario.checkpoint.load) read_matching_checkpoint(scenario.checkpoint, cache);
}

std::vector<std::filesystem::path> outputs_of(const Scenario& scenario) {
  if (scenario.task) return scenario.task->outputs();
  if (scenario.checkpoint.save) return {*scenario.checkpoint.save};
  return {};
}

RunResult run_scenario(Scenario scenario, const RunOptions& options) {
  check_targets(scenario, options);
  if (scenario.task) return run_task(scenario, options);
  std::shared_ptr<const Checkpoint> checkpoint;
  if (scenario.checkpoint.load)
    checkpoint = read_matching_checkpoint(scenario.checkpoint, options.input_cache);

  RunResult result;
  Stopwatch clock;
  Run run(scenario, options, checkpoint.get());
  checkpoint.reset();
  result.build_seconds = clock.lap();
  result.finished = run.go();
  result.run_seconds = clock.lap();
  result.summary_json = run.finish(result.finished);
  return result;
}

}  // namespace ramulus
