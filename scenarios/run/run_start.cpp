#include "scenarios/run/run_start.hpp"

#include <fmt/format.h>

#include "scenarios/run/checkpoint.hpp"
#include "scenarios/run/run.hpp"
#include "sim/build_info.hpp"

namespace ramulus {

bool lasts_too_long(const StoredRun& earlier, const Scenario& scenario) {
  return !scenario.task && scenario.protocol.size() == 0 && earlier.duration > scenario.duration;
}

bool is_state_of(const Checkpoint& state, Provenance run) {
  const Provenance saver{state.texts.at("scenario"), 0, {}, run.by_live_rig};
  run.inputs.clear();  // The checkpoint has the paths of its input files, and not their checksums.
  return !first_difference(run, saver) || !first_difference(saver, run);
}

std::string occasion_of(const Scenario& scenario) {
  return fmt::format("save_at_ns {} duration_ns {}", scenario.checkpoint.save_at, scenario.duration);
}

bool is_complete(const StoredRun& earlier, const Scenario& scenario) {
  if (!earlier.finished || scenario.provenance.by_live_rig ||
      setting_of(earlier.provenance, "duration_ms") != setting_of(scenario.provenance, "duration_ms"))
    return false;
  return std::ranges::all_of(outputs_of(scenario), [&](const std::filesystem::path& output) {
    if (output != scenario.checkpoint.save) return exists(output) && names_file(earlier.provenance, output);
    try {
      const Checkpoint state = read_checkpoint(output);
      return state.texts.contains(occasion_text) && state.texts.at(occasion_text) == occasion_of(scenario) &&
             is_state_of(state, earlier.provenance);
    } catch (const InputError&) {
      return false;
    }
  });
}

Start choose_start(const StoredRun& earlier, const std::filesystem::path& path, const Scenario& scenario,
                   bool overwrite) {
  const CheckpointPlan& plan = scenario.checkpoint;
  if (overwrite && earlier.finished && !plan.resumes) return Start::anew;
  if (first_difference(earlier.provenance, scenario.provenance)) return Start::anew;
  if (std::error_code absent; plan.resumes && std::filesystem::equivalent(*plan.load, path, absent))
    return is_complete(earlier, scenario) ? Start::not_at_all : Start::from_its_state;

  // A rig's orders cannot be repeated, and another program may follow other rules. Neither goes on unasked.
  const bool goes_on_unasked = !scenario.provenance.by_live_rig && earlier.program == program_identity() &&
                               !lasts_too_long(earlier, scenario);
  const auto its_resume = setting_of(earlier.provenance, "checkpoint.resume");
  if (goes_on_unasked && earlier.has_state &&
      (!its_resume || its_resume == setting_of(scenario.provenance, "checkpoint.resume")) &&
      (!plan.resumes || is_state_of(*read_matching_checkpoint(plan, nullptr), earlier.provenance)))
    return Start::from_its_state;
  if (plan.resumes) return Start::from_checkpoint;
  if (!goes_on_unasked) return Start::anew;
  if (!earlier.finished) return Start::again;
  return is_complete(earlier, scenario) ? Start::not_at_all : Start::anew;
}

std::string why_not_continued(const StoredRun& earlier, const std::filesystem::path& path,
                              const Scenario& scenario) {
  const char* or_else = "use --force to replace it";
  if (const auto key = first_difference(earlier.provenance, scenario.provenance))
    return fmt::format("already exists, and holds {} run that differs in {}; {}",
                       earlier.finished ? "a" : "an unfinished", *key, or_else);
  if (earlier.finished) return fmt::format("already exists; {}", or_else);
  if (lasts_too_long(earlier, scenario))
    return fmt::format("holds an unfinished run that is already past duration_ms; {}", or_else);
  if (!earlier.has_state) return fmt::format("holds an unfinished run without its state; {}", or_else);
  return fmt::format("holds an unfinished run of {}; set checkpoint.resume={} to go on with it, or {}",
                     earlier.provenance.by_live_rig ? "a rig" : "another build of ramulus", path.string(),
                     or_else);
}

}  // namespace ramulus
