#include "scenarios/run/run.hpp"

#include <spdlog/spdlog.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "scenarios/run/checkpoint.hpp"
#include "scenarios/run/simulation.hpp"
#include "scenarios/run/summary.hpp"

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

RunResult run_task(const Scenario& scenario, const RunOptions& options, RunFiles& files) {
  RunResult result;
  Stopwatch clock;
  nlohmann::ordered_json summary = {{"seed", scenario.provenance.seed}, {"kind", scenario.kind}};
  const auto complete = [&](RunWriter* /*file*/) { return summary; };
  files.open(0, complete);
  if (files.is_done()) return result;
  result.build_seconds = clock.lap();
  try {
    result.finished = scenario.task->run(scenario, options, files, summary);
  } catch (const InputError&) {
    throw;
  } catch (...) {
    files.fail(0, complete);
  }
  result.run_seconds = clock.lap();
  result.summary_json = files.end(result.finished ? Ending{} : files.stopped(), 0, complete);
  return result;
}

RunResult run_simulation(Scenario& scenario, const RunOptions& options, RunFiles& files) {
  RunResult result;
  Stopwatch clock;
  Simulation run(scenario, options, files);
  if (files.is_done()) return result;
  result.build_seconds = clock.lap();
  spdlog::debug("built {} synapses", run.experiment().culture.synapses());
  result.finished = run.go();
  result.run_seconds = clock.lap();
  result.summary_json = run.finish(result.finished);
  return result;
}

}  // namespace

void check_checkpoint(const Scenario& scenario, InputCache* cache) {
  if (scenario.checkpoint.load) read_matching_checkpoint(scenario.checkpoint, cache);
}

RunResult run_scenario(Scenario scenario, const RunOptions& options) {
  RunFiles files(scenario, options);
  RunResult result;
  if (!files.is_done())
    result = scenario.task ? run_task(scenario, options, files) : run_simulation(scenario, options, files);
  if (files.is_done()) result = {.finished = true, .summary_json = files.earlier_summary(), .was_done = true};
  return result;
}

}  // namespace ramulus
