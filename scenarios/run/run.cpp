#include "scenarios/run/run.hpp"

#include <spdlog/spdlog.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <set>

#include "scenarios/run/checkpoint.hpp"
#include "scenarios/run/simulation.hpp"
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

RunResult run_task(const Scenario& scenario, const RunOptions& options) {
  RunResult result;
  Stopwatch clock;
  std::optional<RunWriter> file;
  if (options.output) file.emplace(*options.output, options.overwrite, scenario.provenance);
  nlohmann::ordered_json summary = {
      {"finished", false}, {"seed", scenario.provenance.seed}, {"kind", scenario.kind}};
  result.build_seconds = clock.lap();
  result.finished = scenario.task->run(scenario, options, file ? &*file : nullptr, summary);
  result.run_seconds = clock.lap();
  summary["finished"] = result.finished;
  result.summary_json = text_of(summary);
  if (file) file->finish(result.summary_json, result.finished);
  return result;
}

}  // namespace

void check_checkpoint(const Scenario& scenario, InputCache* cache) {
  if (scenario.checkpoint.load) read_matching_checkpoint(scenario.checkpoint, cache);
}

std::vector<std::filesystem::path> outputs_of(const Scenario& scenario) {
  std::vector<std::filesystem::path> outputs;
  if (scenario.task) outputs = scenario.task->outputs();
  if (scenario.checkpoint.save) outputs.push_back(*scenario.checkpoint.save);
  return outputs;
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

RunResult run_scenario(Scenario scenario, const RunOptions& options) {
  check_targets(scenario, options);
  if (scenario.task) return run_task(scenario, options);
  std::shared_ptr<const Checkpoint> checkpoint;
  if (scenario.checkpoint.load)
    checkpoint = read_matching_checkpoint(scenario.checkpoint, options.input_cache);

  RunResult result;
  Stopwatch clock;
  Simulation run(scenario, options, checkpoint.get());
  checkpoint.reset();
  result.build_seconds = clock.lap();
  spdlog::debug("built {} synapses", run.experiment().culture.synapses());
  result.finished = run.go();
  result.run_seconds = clock.lap();
  result.summary_json = run.finish(result.finished);
  return result;
}

}  // namespace ramulus
