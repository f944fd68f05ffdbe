#include "scenarios/run/checkpoint.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "scenarios/files/input_cache.hpp"

namespace ramulus {
namespace {

using Settings = std::map<std::string, std::string>;

void require_same(const Settings& ours, const Checkpoint& checkpoint, const std::string& what,
                  const CheckpointPlan& plan, const char* advice) {
  const auto theirs = nlohmann::json::parse(checkpoint.texts.at(what)).get<Settings>();
  const auto [our, their] = std::ranges::mismatch(ours, theirs);
  if (our == ours.end() && their == theirs.end()) return;
  const bool ours_first = their == theirs.end() || (our != ours.end() && our->first < their->first);
  const std::string& key = ours_first ? our->first : their->first;
  const auto value_in = [&](const Settings& settings) {
    return settings.contains(key) ? settings.at(key) : "not set";
  };
  throw InputError({plan.load->string()},
                   fmt::format("is a checkpoint of another {}: {} is {} there and {} here{}", what, key,
                               value_in(theirs), value_in(ours), advice));
}

}  // namespace

std::shared_ptr<const Checkpoint> read_matching_checkpoint(const CheckpointPlan& plan, InputCache* cache) {
  auto checkpoint = read_once(cache, plan.load.value(), "", [&] { return read_checkpoint(*plan.load); });
  require_same(plan.model_settings, *checkpoint, "model", plan, "");
  if (plan.resumes) {
    const auto kind = plan.model_settings.find("kind");
    const bool only_resumes = kind != plan.model_settings.end() && kind->second == "trees";
    require_same(plan.protocol_settings, *checkpoint, "protocol", plan,
                 only_resumes ? "" : "; to begin a new protocol from its state, take checkpoint.start_from");
  }
  return checkpoint;
}

Checkpoint checkpoint_of(const Scenario& scenario) {
  Checkpoint checkpoint;
  checkpoint.texts = {{"model", nlohmann::json(scenario.checkpoint.model_settings).dump()},
                      {"protocol", nlohmann::json(scenario.checkpoint.protocol_settings).dump()},
                      {"scenario", scenario.provenance.scenario_toml}};
  return checkpoint;
}

Checkpoint save_state(Experiment& experiment, ProtocolLog* log) {
  Scenario& scenario = experiment.scenario;
  Checkpoint checkpoint = checkpoint_of(scenario);
  checkpoint.parts["rig"] = saved(experiment.rig);
  checkpoint.parts["lab"] = saved(experiment.lab);
  checkpoint.parts["progress"] = saved(scenario.protocol, experiment.began, experiment.earlier_events,
                                       experiment.firing, experiment.readings);
  if (log != nullptr) checkpoint.parts["sweeps"] = saved(*log);
  return checkpoint;
}

void load_state(const Checkpoint& checkpoint, Experiment& experiment) {
  Archive(checkpoint.parts.at("rig"))(experiment.rig);
  Archive(checkpoint.parts.at("lab"))(experiment.lab);
  if (experiment.scenario.checkpoint.resumes) {
    Archive(checkpoint.parts.at("progress"))(experiment.scenario.protocol, experiment.began,
                                             experiment.earlier_events, experiment.firing,
                                             experiment.readings);
  } else {
    experiment.lab.forget_protocol();
    experiment.began = experiment.rig.now();
    experiment.earlier_events = experiment.culture.synaptic_events();
  }
}

void load_sweeps(const Checkpoint& checkpoint, ProtocolLog& log) {
  if (checkpoint.parts.contains("sweeps")) Archive(checkpoint.parts.at("sweeps"))(log);
}

}  // namespace ramulus
