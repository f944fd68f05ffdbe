#include "scenarios/batch/point.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "scenarios/batch/measures.hpp"
#include "scenarios/format/scenario_file.hpp"
#include "scenarios/run/run.hpp"
#include "scenarios/run/summary.hpp"

namespace ramulus::batch {
namespace fs = std::filesystem;
namespace {

using Json = nlohmann::ordered_json;

// Neither the places of files nor the spelling of the scenario count.
PointId identify(const ScenarioFile& file, const Scenario& scenario, const Sweep& sweep,
                 const std::string& program) {
  std::map<std::string, std::string> settings = file.settings();
  for (const fs::path& output : outputs_of(scenario)) {
    for (const std::string& key : file.keys_of_output(output)) settings[key] = output.filename().string();
  }
  std::string all = fmt::format("{}\n{}\n", program, fmt::join(sweep.lists, "\n"));
  for (const auto& [key, value] : settings) all.append(key).append(1, '\0').append(value).append(1, '\0');
  const boost::uuids::uuid hash = boost::uuids::name_generator_sha1({})(all.data(), all.size());
  PointId id = 0;
  for (const std::size_t byte : {0, 1, 2, 3, 4, 5, 14, 15})
    id = id << 8 | hash.data[byte];  // 6 and 8 vary less.
  return id;
}

// All points name the same outputs, so each gets a folder for its own.
Scenario read_with_outputs_in(const fs::path& place, const Sweep& sweep, std::size_t point,
                              InputCache& cache) {
  std::vector<Override> overrides = sweep.overrides_of(point);
  ScenarioFile as_written(sweep.scenario, overrides, &cache);
  Scenario scenario = read_scenario(as_written);
  const std::vector<fs::path> outputs = outputs_of(scenario);
  if (outputs.empty()) return scenario;
  const Location origin{sweep.path.string()};
  for (const fs::path& output : outputs) {
    for (const std::string& key : as_written.keys_of_output(output))
      overrides.push_back({key, output.filename().string(), origin, place});
  }
  fs::create_directories(place);
  ScenarioFile redirected(sweep.scenario, overrides, &cache);
  return read_scenario(redirected);
}

// Unlike a run that is told to stop, one that is left by this writes no file.
struct Dropped {};

Json run_to_end(Scenario scenario, const Sweep& sweep, RunOptions options, Worker& worker) {
  Json names = Json::array();
  for (const fs::path& output : outputs_of(scenario)) names.push_back(output.filename().string());
  options.keep_going = [&worker](const Progress& progress) {
    if (worker.should_stop.load(std::memory_order_relaxed)) throw Dropped();
    worker.fraction.store(progress.fraction, std::memory_order_relaxed);
    return true;
  };
  const RunResult result = run_scenario(std::move(scenario), options);
  return {{"measures", measures_of(Json::parse(result.summary_json), sweep.lists)}, {"outputs", names}};
}

}  // namespace

CheckedPoint check_point(const Sweep& sweep, std::size_t point, const std::string& program,
                         InputCache& cache) {
  try {
    CheckedPoint checked;
    checked.inputs[fs::absolute(sweep.scenario).string()] = cache.checksum(sweep.scenario);
    ScenarioFile file(sweep.scenario, sweep.overrides_of(point), &cache);
    Scenario scenario = read_scenario(file);
    check_checkpoint(scenario, &cache);
    checked.id = identify(file, scenario, sweep, program);
    checked.seed = scenario.provenance.seed;
    std::set<fs::path> names;
    for (const fs::path& output : outputs_of(scenario)) {
      if (file.keys_of_output(output).empty())
        throw InputError({output.string()}, "is written by every point, and no key of the scenario moves it");
      if (output.has_filename() && names.insert(output.filename()).second) continue;
      throw InputError({output.string()},
                       "needs a file name of its own, since a point's outputs share a folder");
    }
    checked.has_outputs = !names.empty();
    for (const InputFile& input : scenario.provenance.inputs) checked.inputs[input.path] = input.checksum;
    checked.warnings = std::move(scenario.warnings);
    return checked;
  } catch (const InputError& error) {
    throw InputError({error.what()}, "in " + sweep.describe(point));
  }
}

Outcome run_point(const Sweep& sweep, const PointRun& run, const Folder& folder, InputCache& cache,
                  Worker& worker) {
  const fs::path own_outputs = folder.path() / Folder::outputs_of(run.id);
  const fs::path run_file = folder.path() / Folder::run_file_of(run.id);
  RunOptions options;
  if (run.keeps_run_file) options.output = run_file;
  options.overwrite = true;
  options.threads = run.threads;
  options.input_cache = &cache;

  Outcome result;
  std::vector<InputFile> inputs;
  try {
    Scenario scenario = read_with_outputs_in(own_outputs, sweep, run.point, cache);
    inputs = scenario.provenance.inputs;
    result = {Status::ok, text_of(run_to_end(std::move(scenario), sweep, options, worker))};
  } catch (const Dropped&) {
    return result;
  } catch (const std::bad_alloc&) {
    result = {Status::failed, text_of({{"reason", "out of memory"}})};
  } catch (const std::exception& error) {
    result = {Status::failed, text_of({{"reason", error.what()}})};
  }
  try {
    cache.require_unchanged(sweep.scenario);
    for (const InputFile& input : inputs) cache.require_unchanged(input.path);
  } catch (const RunError&) {
    fs::remove(run_file);
    fs::remove_all(own_outputs);
    throw;
  }
  return result;
}

}  // namespace ramulus::batch
