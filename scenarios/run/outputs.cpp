#include "scenarios/run/outputs.hpp"

#include <spdlog/spdlog.h>

#include <ranges>

#include "scenarios/run/stored_run.hpp"

namespace ramulus {
namespace fs = std::filesystem;
namespace {

fs::path resolved(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }

std::vector<fs::path> all_outputs(const Scenario& scenario, const RunOptions& options) {
  std::vector<fs::path> outputs = outputs_of(scenario);
  if (options.output) outputs.push_back(*options.output);
  return outputs;
}

void check_names(const Scenario& scenario, const RunOptions& options) {
  const std::vector<fs::path> outputs = all_outputs(scenario, options);
  if (outputs.empty()) return;
  std::set<fs::path> taken;
  for (const InputFile& input : scenario.provenance.inputs) taken.insert(resolved(input.path));
  // A checkpoint may replace the one that was loaded, and a run file the part of itself that is resumed.
  const CheckpointPlan& plan = scenario.checkpoint;
  if (plan.save && plan.load && resolved(*plan.load) == resolved(*plan.save))
    taken.erase(resolved(*plan.save));
  if (plan.resumes && options.output && resolved(*plan.load) == resolved(*options.output) &&
      read_stored_run(*plan.load))
    taken.erase(resolved(*plan.load));
  for (const fs::path& output : outputs) {
    if (std::error_code absent; fs::equivalent(scenario.path, output, absent))
      throw InputError({output.string()}, "is the scenario itself; choose another output");
    StagedFile::check_target(output, true);
    if (!taken.insert(resolved(output)).second)
      throw InputError({output.string()}, "the scenario itself uses this file; choose another output");
  }
}

}  // namespace

std::vector<fs::path> outputs_of(const Scenario& scenario) {
  std::vector<fs::path> outputs;
  if (scenario.task) outputs = scenario.task->outputs();
  if (scenario.checkpoint.save) outputs.push_back(*scenario.checkpoint.save);
  return outputs;
}

void check_targets(const Scenario& scenario, const RunOptions& options) {
  check_names(scenario, options);
  for (const fs::path& output : all_outputs(scenario, options))
    StagedFile::check_target(output, options.overwrite);
}

Outputs::Outputs(const Scenario& scenario, const RunOptions& options) : overwrite_(options.overwrite) {
  check_names(scenario, options);
  for (const fs::path& output : all_outputs(scenario, options)) reservations_.try_emplace(output, output);
  const CheckpointPlan& plan = scenario.checkpoint;
  if (plan.save && plan.resumes && resolved(*plan.load) == resolved(*plan.save)) own(*plan.save);
}

void Outputs::require_free() const {
  for (const fs::path& output : reservations_ | std::views::keys)
    StagedFile::check_target(output, may_replace(output));
}

fs::path Outputs::write(const fs::path& path, const Write& write) {
  const fs::file_status status = fs::symlink_status(path);
  if (!moved_.contains(path) && fs::exists(status) && !(may_replace(path) && fs::is_regular_file(status)))
    moved_[path] = free_name_beside(path);
  fs::path name = moved_.contains(path) ? moved_[path] : path;
  try {
    write(name, may_replace(name));
  } catch (const NameClash& clash) {
    name = moved_[path] = clash.kept;
  }
  if (name != path && !own_.contains(name)) spdlog::warn("{}", NameClash(path, name).what());
  own(name);
  return name;
}

void Outputs::report_clash() const {
  if (!moved_.empty()) throw NameClash(moved_.begin()->first, moved_.begin()->second);
}

}  // namespace ramulus
