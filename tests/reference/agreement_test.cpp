#include <doctest/doctest.h>

#include <algorithm>

#include "tests/reference/property.hpp"
#include "tests/reference/random_experiment.hpp"
#include "tests/reference/reference.hpp"

using namespace ramulus;
using namespace ramulus::test;

namespace {

/// How many cases did each thing, so that a property cannot pass on silent cells.
struct Census {
  int cases = 0;
  int spiked = 0;
  int learned_on_segments = 0;
  int learned_on_synapses = 0;

  void count(const Experiment& experiment, const Outcome& outcome) {
    const auto& populations = experiment.network.populations;
    const auto learned = [](double gain) { return gain != 1 && gain != 2 && gain != 0.5; };
    spiked += outcome.spikes.size() >= populations.front().recorded.size() + 5 ? 1 : 0;
    learned_on_segments += std::ranges::any_of(outcome.gains, learned) ? 1 : 0;
    learned_on_synapses += std::ranges::any_of(outcome.synapse_gains, learned) ? 1 : 0;
  }
};

Census check_agreement(int cases, Experiment (*make)()) {
  Census census;
  const std::string fault = counterexample(cases, [&] {
    ++census.cases;
    const Experiment experiment = make();
    const std::optional<Outcome> expected = run_reference(experiment);
    if (!expected) return std::string();
    census.count(experiment, *expected);
    return difference(run_engine(experiment), *expected, 1e-9);
  });
  REQUIRE_MESSAGE(fault.empty(), fault);
  CHECK(census.spiked > census.cases / 2);
  return census;
}

void check_invariance(Manner (*make_manner)(const Experiment&)) {
  const std::string fault = counterexample(150, [&] {
    const Experiment experiment = one_of({random_point_network, random_tree_network})();
    if (!run_reference(experiment)) return std::string();
    return difference(run_engine(experiment, make_manner(experiment)), run_engine(experiment), 0);
  });
  CHECK_MESSAGE(fault.empty(), fault);
}

}  // namespace

TEST_CASE("the engine agrees with the reference on single cells") {
  const Census census = check_agreement(1000, random_cell);
  CHECK(census.learned_on_segments > census.cases / 8);
  CHECK(census.learned_on_synapses > census.cases / 8);
}

TEST_CASE("the engine agrees with the reference on networks of point cells") {
  check_agreement(600, random_point_network);
}

TEST_CASE("the engine agrees with the reference on networks of trees") {
  const Census census = check_agreement(300, random_tree_network);
  CHECK(census.learned_on_segments > census.cases / 8);
  CHECK(census.learned_on_synapses > census.cases / 8);
}

TEST_CASE("the size of blocks changes no bit") {
  check_invariance([](const Experiment&) { return Manner{.block_cells = one_of({1U, 2U, 3U})}; });
}

TEST_CASE("pauses change no bit") {
  check_invariance(
      [](const Experiment& experiment) { return Manner{.pauses = random_times(experiment, 40)}; });
}

TEST_CASE("watching and probing change no bit") {
  check_invariance([](const Experiment&) { return Manner{.observed = true}; });
}

TEST_CASE("saving and loading into a fresh culture changes no bit") {
  check_invariance([](const Experiment& experiment) {
    return Manner{.block_cells = one_of({0U, 2U}), .pauses = random_times(experiment, 6), .reloaded = true};
  });
}

TEST_CASE("saving changes no bit of the run that goes on") {
  check_invariance([](const Experiment&) { return Manner{.saved = true}; });
}

TEST_CASE("a state loads into blocks of another size") {
  check_invariance([](const Experiment& experiment) {
    return Manner{.pauses = random_times(experiment, 8), .reloaded = true, .reblocked = true};
  });
}

TEST_CASE("the saved state is the same whatever the blocks, the pauses and the reloads") {
  const std::string fault = counterexample(200, []() -> std::string {
    const Experiment experiment = one_of({random_point_network, random_tree_network})();
    if (!run_reference(experiment)) return "";
    const Manner other{.block_cells = one_of({1U, 2U, 3U}),
                       .pauses = random_times(experiment, 8),
                       .reloaded = one_in(2),
                       .reblocked = true,
                       .saved = true};
    const std::vector<SavedState> found = run_engine(experiment, other).states;
    const std::vector<SavedState> expected = run_engine(experiment, {.saved = true}).states;
    for (std::size_t phase = 0; phase < expected.size(); ++phase) {
      for (const auto& [name, table] : expected[phase]) {
        if (!found[phase].contains(name) || found[phase].at(name) != table) return name + " differs";
      }
    }
    return found == expected ? "" : "there are more tables";
  });
  CHECK_MESSAGE(fault.empty(), fault);
}
