#include "scenarios/read/recording.hpp"

#include <fmt/format.h>

#include "scenarios/read/values.hpp"

namespace ramulus {
namespace {

constexpr Time most_sweep_samples = 1'000'000;

Probe read_probe(const std::string& name, const Section& section, const Scenario& scenario) {
  Probe probe;
  probe.name = name;
  std::tie(probe.start, probe.stop) = read_period(section);
  if (section.has("interval_ms")) probe.interval = from_ms(section.number("interval_ms", positive_time_ms));
  const std::size_t quantity = section.choice("quantity", {"level", "gain", "patch"});
  if (quantity == 2) {
    if (!scenario.rig.patch) section.fail("quantity", "needs a [patch]");
    if (!probe.interval) section.fail_missing("interval_ms");
    probe.population = scenario.rig.patch->cell.population;
    probe.cells = {scenario.rig.patch->cell.cell};
    probe.nodes = {0};
    return probe;
  }

  probe.quantity = static_cast<Quantity>(quantity);
  probe.population = read_target(section, "population", scenario.network);
  const Population& population = scenario.network.populations[probe.population];
  probe.cells = read_cells(section, population);
  const Sites sites = read_where(section, *population.type);
  if (probe.quantity == Quantity::gain && sites.segments.empty())
    section.fail("where", "must be dendrites: terminals have no gain");
  if (!probe.interval && population.type->is_point()) {
    section.fail_missing(
        "interval_ms",
        "is missing: a population without dendrites or learning is sampled at an interval only");
  }
  const Cable cable(*population.type);
  probe.nodes.assign(sites.terminals.begin(), sites.terminals.end());
  for (const int segment : sites.segments) probe.nodes.push_back(cable.node_of(segment));
  return probe;
}

}  // namespace

RecordingPlan read_recording(const Section& root, const Scenario& scenario) {
  RecordingPlan plan;
  const Section record = root.section("record");
  plan.spikes = record.flag("spikes", true);
  plan.synapses = record.flag(
      "synapses", std::ranges::any_of(scenario.network.populations, [](const Population& population) {
        return population.type && population.type->plasticity.rules.acts_on_synapses();
      }));
  plan.sweep_length = record.time("sweep_ms", plan.sweep_length, {1e-6, 1e6});
  plan.sweep_interval =
      record.time("sweep_interval_ms", plan.sweep_interval, {1e-6, to_ms(plan.sweep_length)});
  if (plan.sweep_length / plan.sweep_interval > most_sweep_samples) {
    record.fail("sweep_ms", fmt::format("passes the limit of {} samples in a sweep", most_sweep_samples));
  }
  const Section probes = root.section("probes");
  for (const std::string& name : read_names(probes))
    plan.probes.push_back(read_probe(name, probes.section(name), scenario));
  return plan;
}

}  // namespace ramulus
