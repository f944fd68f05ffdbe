#include <doctest/doctest.h>

#include "tests/support/files.hpp"
#include "tests/unit/models/builders.hpp"

using namespace ramulus;
using namespace ramulus::test;

namespace {

/// Recurrent cells that Poisson drive keeps firing, with enough work in a window to share among threads.
Experiment busy_culture(const CellType& type, std::uint32_t size, const Sites& sites) {
  Network network = network_of(type, size);
  network.connections = {recurrent(ByInDegree{40}, 0, sites)};
  network.connections[0].weight_mv = Distribution::uniform(-1.5, 1);
  network.connections[0].delay_ms = {.shape = Distribution::Shape::uniform, .low = 1, .high = 3, .step = 0.5};
  network.inputs = {drive_of(network, PoissonDrive{1000}, 2, sites)};
  return {network, {}, {}, {{60 * millisecond}}};
}

/// Of more than one drive group.
Experiment busy_points() { return busy_culture(cell_type({}, 15), 2500, first_terminal()); }

Experiment busy_trees() {
  CellType type = cell_type({{"a", "soma", 100}, {"b", "a", 50}, {"c", "a", 80}, {"d", "soma", 60}}, 15);
  type.segments.assign(4, {});
  type.plasticity.rules = {true, true, true};
  return busy_culture(type, 300, {{0, 1, 2, 3}, {}, {}, false});
}

void check_same_outcome(const Experiment& experiment, const std::vector<Manner>& manners) {
  const Outcome expected = run_engine(experiment);
  CHECK(expected.spikes.size() > experiment.network.populations[0].size);
  for (const Manner& manner : manners) {
    INFO(manner.threads, " threads, blocks of ", manner.block_cells);
    CHECK(difference(run_engine(experiment, manner), expected, 0) == "");
  }
}

/// Cells that all fire at once, every millisecond.
Experiment clockwork(const CellType& type, std::uint32_t size) {
  Network network = network_of(type, size);
  network.connections = {recurrent(ByInDegree{size / 2}, 20)};
  network.inputs = {drive_of(network, SpikeTrain{{0}}, 20)};
  return {network, {}, {}, {{45 * millisecond}}};
}

CellType tireless(bool as_point) {
  CellType type = cell_type({}, 15);
  type.soma.refractory = 0;
  type.pipette = !as_point;
  return type;
}

std::string error_of(const Experiment& experiment, const Manner& manner = {}) {
  return message_of<RunError>([&] { run_engine(experiment, manner); });
}

}  // namespace

TEST_CASE("blocks that cut across drive groups change no bit, and nor does a reload") {
  const std::vector<Manner> manners = {
      {.block_cells = 333}, {.block_cells = 2500}, {.pauses = {20'345'678}, .reloaded = true}};
  check_same_outcome(busy_points(), manners);
}

TEST_CASE("each cell gets Poisson drive of its own, at the stated rate") {
  Network network = network_of(tireless(true), 5000);
  network.inputs = {drive_of(network, PoissonDrive{100}, 20)};
  const std::vector<Spike> spikes = run_engine({network, {}, {}, {{100 * millisecond}}}).spikes;
  CHECK(std::abs(static_cast<double>(spikes.size()) - 50'000) < 4 * std::sqrt(50'000));
  // Groups that shared their draws would make most spikes simultaneous.
  std::size_t ties = 0;
  for (std::size_t i = 1; i < spikes.size(); ++i) ties += spikes[i].time == spikes[i - 1].time ? 1 : 0;
  CHECK(ties < 60);
}

TEST_CASE("a culture that passes the rate limit ends with an error") {
  Experiment experiment = clockwork(tireless(true), 10);
  CHECK(error_of(experiment) ==
        "activity ran away at 40.000 ms: the cells' mean rate over 100 ms passed limits.rate_hz = 400");
  experiment.network.limits.rate_hz = 1000;
  experiment.phases = {{250 * millisecond}};
  CHECK(error_of(experiment) == "no error");
}

TEST_CASE("a culture with too many events waiting ends with an error") {
  for (const bool as_point : {true, false}) {
    Experiment experiment = clockwork(tireless(as_point), 400);
    experiment.network.connections[0].delay_ms = Distribution::uniform(1, 2);
    experiment.network.limits = {.rate_hz = infinity, .pending_events = 100'000};
    CHECK(error_of(experiment).ends_with("'cells' passed its share of limits.pending_events = 100000"));
  }
}

TEST_SUITE("threads") {
  TEST_CASE("the number of threads changes no bit") {
    for (const Experiment& experiment : {busy_points(), busy_trees()}) {
      const std::uint32_t cells = experiment.network.populations[0].size / 10;
      check_same_outcome(experiment, {{2, 0}, {3, cells}, {8, cells, {31'234'567}, false, true}});
    }
  }

  TEST_CASE("an error in a block is the same on any number of threads") {
    Experiment experiment = busy_trees();
    for (const std::uint32_t cell : {70U, 250U}) {
      experiment.stimuli.push_back({{0, cell}, Place{3, 0}, 0, {{0, 1e308}, {0, 1e308}}});
    }
    for (const unsigned threads : {1U, 3U}) {
      CHECK(error_of(experiment, {threads, 30}).starts_with("the level of segment 3 ('d') in cell 70 "));
    }
  }
}
