#include "scenarios/run/run_start.hpp"

#include <fmt/format.h>

#include "scenarios/run/run.hpp"
#include "sim/build_info.hpp"

namespace ramulus {

bool lasts_too_long(const StoredRun& earlier, const Scenario& scenario) {
  return !scenario.task && scenario.protocol.size() == 0 && earlier.duration > scenario.duration;
}

bool is_complete(const StoredRun& earlier, const Scenario& scenario) {
  return earlier.finished && !scenario.provenance.by_live_rig &&
         setting_of(earlier.provenance, "duration_ms") == setting_of(scenario.provenance, "duration_ms");
}

Start choose_start(const StoredRun& earlier, const std::filesystem::path& path, const Scenario& scenario,
                   bool overwrite) {
  if (first_difference(earlier.provenance, scenario.provenance)) return Start::anew;
  const CheckpointPlan& plan = scenario.checkpoint;
  if (std::error_code absent; plan.resumes && std::filesystem::equivalent(*plan.load, path, absent))
    return is_complete(earlier, scenario) ? Start::not_at_all : Start::from_its_state;

  // A rig's orders cannot be repeated, and another program may follow other rules. Neither goes on unasked.
  const bool goes_on_unasked = !scenario.provenance.by_live_rig && earlier.program == program_identity() &&
                               !lasts_too_long(earlier, scenario);
  const auto its_resume = setting_of(earlier.provenance, "checkpoint.resume");
  if (goes_on_unasked && earlier.has_state &&
      (!its_resume || its_resume == setting_of(scenario.provenance, "checkpoint.resume")))
    return Start::from_its_state;
  if (plan.resumes) return Start::from_checkpoint;
  if (!goes_on_unasked) return Start::anew;
  if (!earlier.finished) return Start::again;
  const auto is_there = [](const std::filesystem::path& output) { return std::filesystem::exists(output); };
  const bool is_done =
      !overwrite && is_complete(earlier, scenario) && std::ranges::all_of(outputs_of(scenario), is_there);
  return is_done ? Start::not_at_all : Start::anew;
}

std::string why_not_continued(const StoredRun& earlier, const std::filesystem::path& path,
                              const Scenario& scenario) {
  const char* or_else = "use --force to replace it";
  if (const auto key = first_difference(earlier.provenance, scenario.provenance))
    return fmt::format("holds an unfinished run that differs in {}; {}", *key, or_else);
  if (lasts_too_long(earlier, scenario))
    return fmt::format("holds an unfinished run that is already past duration_ms; {}", or_else);
  if (!earlier.has_state) return fmt::format("holds an unfinished run without its state; {}", or_else);
  return fmt::format("holds an unfinished run of {}; set checkpoint.resume={} to go on with it, or {}",
                     earlier.provenance.by_live_rig ? "a rig" : "another build of ramulus", path.string(),
                     or_else);
}

}  // namespace ramulus
