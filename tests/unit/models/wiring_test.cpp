#include <doctest/doctest.h>

#include <map>
#include <set>

#include "tests/unit/models/builders.hpp"

using namespace ramulus;
using namespace ramulus::test;

namespace {

Network connected(const CellType& type, std::uint32_t size, const Connection& connection) {
  Network network = network_of(type, size);
  network.connections = {connection};
  return network;
}

std::vector<SynapseView> built(const Network& network) { return synapses_of(Culture(network, 1, 64), 0); }

/// Whether a count of independent events is within four standard deviations of its mean.
bool is_likely(std::size_t count, double mean) {
  return std::abs(static_cast<double>(count) - mean) <= 4 * std::sqrt(mean);
}

void check_no_repeats_or_loops(const std::vector<SynapseView>& synapses) {
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (const SynapseView& synapse : synapses) {
    if (synapse.source != synapse.cell) pairs.emplace(synapse.source.value(), synapse.cell);
  }
  CHECK(pairs.size() == synapses.size());
}

template <class Key>
std::map<Key, std::size_t> counts_by(const std::vector<SynapseView>& synapses, Key SynapseView::* key) {
  std::map<Key, std::size_t> counts;
  for (const SynapseView& synapse : synapses) ++counts[synapse.*key];
  return counts;
}

const CellType point = cell_type({}, 15);
const CellType tree = cell_type({{"trunk", "soma", 100}, {"a", "trunk", 25}, {"b", "trunk", 75}}, 15);

}  // namespace

TEST_CASE("a fixed in-degree is exact, and favours no source") {
  for (const std::uint32_t in_degree : {1U, 40U, 149U}) {
    const auto synapses = built(connected(point, 150, recurrent(ByInDegree{in_degree})));
    CHECK(synapses.size() == 150 * in_degree);
    check_no_repeats_or_loops(synapses);
    for (const auto& [cell, count] : counts_by(synapses, &SynapseView::cell)) REQUIRE(count == in_degree);
    if (in_degree == 1) continue;
    const auto by_source = counts_by(synapses, &SynapseView::source);
    CHECK(by_source.size() == 150);
    for (const auto& [source, count] : by_source) REQUIRE(is_likely(count, in_degree));
  }
}

TEST_CASE("a probability joins that share of the pairs") {
  for (const double probability : {0.0, 0.02, 0.5}) {
    const auto synapses = built(connected(point, 200, recurrent(ByProbability{probability, {}})));
    CHECK(is_likely(synapses.size(), probability * 200 * 199));
    check_no_repeats_or_loops(synapses);
  }
  CHECK(built(connected(point, 20, recurrent(ByProbability{1, {}}))).size() == 20 * 19);
}

TEST_CASE("a probability falls with distance as a Gaussian") {
  constexpr int cells = 1000;
  Network network = connected(point, cells, recurrent(ByProbability{0.8, 100}));
  for (int cell = 0; cell < cells; ++cell) network.populations[0].poses.push_back({30.0 * cell, 40.0 * cell});
  std::map<int, std::size_t> by_steps;
  for (const SynapseView& synapse : built(network)) {
    ++by_steps[std::abs(static_cast<int>(synapse.source.value() - synapse.cell))];
  }
  for (int steps = 1; steps <= 6; ++steps) {
    CHECK(is_likely(by_steps[steps],
                    2 * (cells - steps) * 0.8 * std::exp(-std::pow(50.0 * steps / 100, 2) / 2)));
  }
}

TEST_CASE("drawn delays take every step evenly, and drawn weights fill their range") {
  Connection connection = recurrent(ByInDegree{100});
  connection.delay_ms = {.shape = Distribution::Shape::uniform, .low = 1, .high = 5, .step = 0.1};
  connection.weight_mv = Distribution::uniform(0.01, 0.03);
  const auto synapses = built(connected(point, 205, connection));
  auto by_delay = counts_by(synapses, &SynapseView::delay);
  CHECK(by_delay.size() == 41);
  for (Time tenths = 10; tenths <= 50; ++tenths) CHECK(is_likely(by_delay[tenths * millisecond / 10], 500));
  const auto [lightest, heaviest] = std::ranges::minmax(synapses, {}, &SynapseView::weight_mv);
  CHECK(std::abs(lightest.weight_mv - 0.01) < 1e-5);
  CHECK(std::abs(heaviest.weight_mv - 0.03) < 1e-5);
}

TEST_CASE("synapses spread evenly over the cable of their sites, and include the way to its soma end") {
  const auto synapses = built(connected(tree, 100, recurrent(ByInDegree{40}, 2, {{1, 2}, {}, {}, false})));
  auto by_node = counts_by(synapses, &SynapseView::node);
  CHECK(by_node.size() == 2);
  CHECK(is_likely(by_node[2], 1000));
  CHECK(is_likely(by_node[3], 3000));
  std::size_t near = 0;
  for (const SynapseView& synapse : synapses) {
    const double way_um = to_ms(synapse.delay - millisecond) * 100;
    REQUIRE(synapse.weight_mv == doctest::Approx(2 * std::exp(-way_um / 350)).epsilon(1e-6));
    near += way_um < 25 ? 1 : 0;
  }
  CHECK(is_likely(near, 2000));
}

TEST_CASE("each site can get a rule's synapses, or an input's, for itself") {
  CellType type = point;
  type.soma.bare_terminals = 3;
  const Sites sites = {{}, {0, 2}, {}, true};
  Network network = connected(type, 10, recurrent(ByInDegree{4}, 1, sites));
  network.inputs = {drive_of(network, PoissonDrive{1}, 1, sites)};
  network.inputs[0].cells = {3, 7};
  network.inputs[0].synapses = 5;
  const auto synapses = built(network);
  CHECK(counts_by(synapses, &SynapseView::node) == std::map<Node, std::size_t>{{0, 50}, {2, 50}});
  for (const auto& [cell, count] : counts_by(synapses, &SynapseView::cell)) {
    CHECK(count == (cell == 3 || cell == 7 ? 18 : 8));
  }
}

TEST_CASE("an edge list is built as written, and takes the rest from its connection") {
  const ByList list = {
      {{0, 1, {}, {}, {}, {}, {}}, {1, 1, 2, {}, 1.0, 0.3, 7.0}, {2, 0, {}, 0, {}, -4.0, {}}}};
  const auto synapses = built(connected(tree, 3, recurrent(list, 2, {{0}, {}, 0.5, false})));
  REQUIRE(synapses.size() == 3);
  const auto check = [&](std::uint32_t cell, std::uint32_t source, Node node, double weight_mv,
                         double delay_ms) {
    CHECK(synapses[cell].cell == cell);
    CHECK(synapses[cell].source == source);
    CHECK(synapses[cell].node == node);
    CHECK(synapses[cell].weight_mv == doctest::Approx(weight_mv).epsilon(1e-14));
    CHECK(synapses[cell].delay == from_ms(delay_ms));
  };
  check(0, 1, 1, 2 * std::exp(-50.0 / 350), 1.5);
  check(1, 1, 3, 0.3 * std::exp(-75.0 / 350), 7.75);
  check(2, 0, 0, -4, 1);
}

TEST_CASE("wiring follows the cell seed, and not the trial seed") {
  const auto sources_under = [](const Seeds& seeds) {
    Network network = connected(point, 50, recurrent(ByInDegree{5}));
    network.seeds = seeds;
    return counts_by(built(network), &SynapseView::source);
  };
  CHECK(sources_under({}) == sources_under({.trial = 2}));
  CHECK(sources_under({}) != sources_under({.cell = 2}));
}
