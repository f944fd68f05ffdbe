// Recording, rerunning and checkpoints change no result.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "tests/validation/runs.hpp"

namespace ramulus::test {
namespace {

// Both kinds of cell, with all three rules, noise, and a protocol that records sweeps.
constexpr const char* busy_culture = R"(
protocol = ["warm", "rounds", "block", "wash"]
placement.width_um = 300
patch.population = "trees"
noise = { strength_sd = 0.05, latency_sd_ms = 0.1, drift_sd = 0.05 }
stimulation.sweeps = true
electrodes = { trained = { beside = { id = 3 } }, evoking = { beside = { id = 0 } } }
populations.trees = { size = 12, morphology = "grown", plasticity.rules = "all" }
populations.points = { size = 20, soma.kind = "summing" }
inputs.drive = { to = ["trees", "points"], synapses = 30, rate_hz = 4, weight_mv = 6 }
inputs.beat = { to = "points", timing = "regular", rate_hz = 30, weight_mv = 1 }
warm = { step = "rest", duration_ms = 300 }
rounds = { step = "repeat", times = 2, steps = ["measure", "train", "pair"] }
measure = { step = "threshold", pulses = 1, frequency_hz = 20 }
train = { step = "pulse_train", electrodes = "pipette", amplitude_pa = 2000, frequency_hz = 20 }
pair = { step = "pairing", evoking_mv = -900, trained_mv = -300, timing = "onset", pairs = 5, frequency_hz = 20 }
block = { step = "block_synapses", duration_ms = 200 }
wash = { step = "wash_out", duration_ms = 200 }
[connections]
up = { from = "points", to = "trees", in_degree = 10, weight_mv = 2, delay_ms = { uniform = [1, 20] } }
down = { from = "trees", to = ["trees", "points"], in_degree = 5, weight_mv = 2, delay_ms = 7 }
)";

Overrides all_probes() {
  return {R"(probes.levels={quantity="level", population="trees", cells=[0, 1]})",
          R"(probes.gains={quantity="gain", population="trees", cells=[0, 1]})",
          R"(probes.sampled={quantity="level", population="points", interval_ms=3.3})",
          R"(probes.patch={quantity="patch", interval_ms=0.7})"};
}

std::string setting(const char* key, const std::filesystem::path& path) {
  return fmt::format("checkpoint.{}={}", key, path.string());
}

bool is_streamed(const std::string& dataset) {
  return (dataset.starts_with("/report") && dataset.ends_with("/data")) ||
         std::ranges::any_of(std::array{"/spikes", "/events", "/stimuli", "/phases", "/sweeps",
                                        "/results/thresholds", "/results/trains"},
                             [&](const char* group) { return dataset.starts_with(group); });
}

/// What a run and its continuation hold together. The rest of a file is the state in which its run ended.
Recorded::Contents joined(const Recorded& head, const Recorded& tail) {
  Recorded::Contents all = tail.contents();
  // A sweep that was cut short is in both files, and whole in the second.
  std::size_t cut = 0;
  if (head.file.has("/sweeps") && tail.file.has("/sweeps")) {
    const double first = tail.numbers("/sweeps/stimulus").front();
    cut = std::ranges::count_if(head.numbers("/sweeps/stimulus"), [&](double id) { return id >= first; });
  }
  for (auto& [name, values] : head.contents()) {
    if (name.ends_with("/mapping/time")) all.at(name).front() = values.front();
    if (!is_streamed(name)) continue;
    if (name.starts_with("/sweeps")) {
      values.resize(values.size() - cut * (values.size() / head.file.shape(name).front()));
    }
    all[name].insert(all[name].begin(), values.begin(), values.end());
  }
  return all;
}

TEST_CASE("spikes are the same with recording on or off") {
  const Scratch folder;
  const auto scenario = folder.write("culture.toml", busy_culture);
  const Recorded bare(scenario, {"stimulation.sweeps=false"});
  const Recorded full(scenario, all_probes());
  REQUIRE(bare.summary["populations"]["trees"]["spikes"] > 100);
  REQUIRE(bare.summary["populations"]["points"]["spikes"] > 100);
  CHECK(differences(bare.contents("/spikes"), full.contents("/spikes")) == "");
  CHECK(summary_of(scenario, all_probes()) == full.summary);
}

TEST_CASE("saving on the way changes no probe's summary") {
  const Scratch folder;
  const auto scenario = folder.write("culture.toml", busy_culture);
  const Overrides saving = {setting("save", folder / "state.h5"), "checkpoint.save_at_ms=200"};
  CHECK(summary_of(scenario, all_probes() + saving) == summary_of(scenario, all_probes()));
}

TEST_CASE("a probe's summary agrees with its dataset") {
  const Scratch folder;
  const Recorded run(folder.write("culture.toml", busy_culture), all_probes());
  for (const auto& [probe, dataset] :
       {std::pair{"gains", "/events/gains/value"}, {"patch", "/report/patch/data"}}) {
    const Json& reading = run.summary["probes"][probe];
    const auto values = run.numbers(dataset);
    REQUIRE(values.size() > 10);
    CHECK(reading["values"] == values.size());
    CHECK(reading["lowest"] == std::ranges::min(values));
    CHECK(reading["peak"] == std::ranges::max(values));
  }
  CHECK(run.summary["probes"]["patch"]["last"] == run.numbers("/report/patch/data").back());
  CHECK(run.summary["probes"]["gains"]["last"].is_null());
}

TEST_CASE("in a culture, a frozen rule acts like one that is absent") {
  const Scratch folder;
  const auto scenario = folder.write("culture.toml", busy_culture);
  const Overrides resting = {"protocol=warm", "warm.duration_ms=2000", "record.synapses=true"};
  const auto learning = Recorded(scenario, resting).contents();
  for (const auto& [rule, others] : {std::pair{"dendritic", R"(["synaptic", "stdp"])"},
                                     {"synaptic", R"(["dendritic", "stdp"])"},
                                     {"stdp", R"(["dendritic", "synaptic"])"}}) {
    INFO(std::string(rule));
    const Recorded frozen(scenario, resting + Overrides{fmt::format("warm.freeze={}", rule)});
    const Recorded absent(scenario,
                          resting + Overrides{fmt::format("populations.trees.plasticity.rules={}", others)});
    for (const char* group : {"/spikes", "/results/gains", "/results/synapses"}) {
      CHECK(differences(frozen.contents(group), absent.contents(group)) == "");
    }
    CHECK(differences(frozen.contents(), learning) != "");
  }
}

TEST_CASE("the resolved scenario in a run file gives the same run") {
  const Scratch folder;
  for (const auto& scenario :
       {folder.write("culture.toml", busy_culture), example("threshold_training"), example("replay"),
        example("branch_summation"), example("pipette_pairing"), example("two_hypotheses")}) {
    INFO(scenario.string());
    const Recorded first(scenario, {"seed=7"});
    const Recorded again(folder.write("resolved.toml", first.file.text("/provenance/scenario")));
    CHECK(differences(first.contents(), again.contents()) == "");
  }
}

void check_resuming(const std::filesystem::path& scenario, const Overrides& overrides,
                    const std::vector<double>& breaks_ms) {
  const auto whole = Recorded(scenario, overrides).contents();
  for (const double break_ms : breaks_ms) {
    INFO("broken at ", break_ms, " ms");
    const Scratch folder;
    const Overrides saving = {setting("save", folder / "state.h5"),
                              fmt::format("checkpoint.save_at_ms={}", break_ms)};
    const Recorded head(scenario, overrides + saving, from_ms(break_ms));
    REQUIRE(head.summary["finished"] == false);
    const Recorded tail(scenario, overrides + Overrides{setting("resume", folder / "state.h5")});
    CHECK(differences(whole, joined(head, tail)) == "");
  }
}

TEST_CASE("a culture that is saved and resumed equals the unbroken run") {
  const Scratch folder;
  const auto scenario = folder.write("culture.toml", busy_culture);
  const Recorded whole(scenario);
  // At the start of each kind of step, during its first pulse, and during the sweep that follows.
  std::vector<double> breaks_ms = {0};
  const auto steps = whole.texts("/phases/step");
  for (const char* step : {"measure", "train", "pair", "block"}) {
    const double start_ms = whole.numbers("/phases/start").at(std::ranges::find(steps, step) - steps.begin());
    breaks_ms.insert(breaks_ms.end(), {start_ms, start_ms + 1.9, start_ms + 55.123});
  }
  check_resuming(scenario, all_probes(), breaks_ms);

  const Recorded saving(scenario, {setting("save", folder / "state.h5"), "checkpoint.save_at_ms=333.3"});
  CHECK(differences(whole.contents(), saving.contents()) == "");
}

TEST_CASE("a search over placements, and a replay, resume where they were") {
  const Overrides in_vain = {"probe.rate_gap_hz=50", "search.tries=3"};
  const auto end_ms = [](const Overrides& overrides) {
    return summary_of(example("threshold_training"), overrides)["duration_ms"].get<double>();
  };
  check_resuming(example("threshold_training"), in_vain, {0.5 * end_ms(in_vain)});
  check_resuming(example("threshold_training"), {}, {0.7 * end_ms({}), end_ms({}) - 2997});
  check_resuming(example("replay"), {}, {105, 456});
}

TEST_CASE("one trained state starts several protocols") {
  const Scratch folder;
  const Json trained = summary_of(example("follow_up"), {setting("save", folder / "trained.h5")});
  const auto retest_mv = [&](const char* step) {
    const Json follow_up = summary_of(
        example("follow_up"),
        {setting("start_from", folder / "trained.h5"), fmt::format(R"(protocol=["{}", "retest"])", step)});
    const Json unbroken =
        summary_of(example("follow_up"),
                   {fmt::format(R"(protocol=["before", "training", "after", "{}", "retest"])", step)});
    CHECK(follow_up["changed_segments"] == unbroken["changed_segments"]);
    CHECK(follow_up["trained"] == unbroken["trained"]);
    return follow_up["trained"]["retest_mv"];
  };
  CHECK(retest_mv("hour") == trained["trained"]["after_mv"]);
  CHECK(retest_mv("reversal") < trained["trained"]["after_mv"]);
}

TEST_CASE("a checkpoint of another model or protocol is refused by name") {
  const Scratch folder;
  summary_of(example("follow_up"), {setting("save", folder / "trained.h5")});
  const auto refusal = [&](const char* key, const char* change) {
    return message_of<InputError>(
        [&] { summary_of(example("follow_up"), {setting(key, folder / "trained.h5"), change}); });
  };
  using doctest::Contains;
  CHECK(refusal("start_from", "cell.soma.tau_ms=10").c_str() == Contains("another model: cell.soma.tau_ms"));
  CHECK(refusal("start_from", "seed=2").c_str() == Contains("another model: seeds.cell"));
  CHECK(refusal("resume", "training.pairs=9").c_str() == Contains("another protocol: training.pairs"));
  CHECK(refusal("start_from", "training.pairs=9") == "no error");
}

}  // namespace
}  // namespace ramulus::test
