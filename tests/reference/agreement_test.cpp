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
