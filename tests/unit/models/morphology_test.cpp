#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "models/morphology/assembly.hpp"
#include "models/morphology/geometry.hpp"
#include "models/morphology/growth.hpp"
#include "models/morphology/segmentation.hpp"
#include "models/morphology/selection.hpp"
#include "tests/support/files.hpp"

using namespace ramulus;
using doctest::Approx;

namespace {

/// Ids: a 0 (along x), down 1, up 2, and b 3 (along -x).
Morphology two_trees() {
  return assemble(
      {{"up", "a", 50, 4, 90}, {"b", "soma", 200}, {"a", "soma", 100}, {"down", "a", 50, 4, -90}});
}

Morphology grown(int seed) { return cut_into_segments(grow({}, Random(seed, "cell")), 100); }

std::string assembly_error(const std::vector<WrittenSegment>& written) {
  try {
    assemble(written);
  } catch (const AssemblyError& error) {
    return std::to_string(error.index) + ": " + error.what();
  }
  return "no error";
}

double planar_distance(const Point& point, double x, double y) {
  return std::hypot(point.x - x, point.y - y);
}

bool is_above(const Morphology& morphology, int ancestor, int segment) {
  while (segment > ancestor) segment = morphology.segments[segment].parent;
  return segment == ancestor;
}

bool grid_touches_two_branches_of_a_tree(const Morphology& morphology, double x_um, double y_um) {
  const CableIndex index(morphology);
  std::vector<int> touched;
  for (int column = -3; column <= 3; ++column) {
    for (int row = -3; row <= 3; ++row) {
      for (const Touch& touch : index.touches(x_um + 200 * column, y_um + 200 * row, 50))
        touched.push_back(touch.place.segment);
    }
  }
  for (const int a : touched) {
    for (const int b : touched) {
      if (a < b && morphology.segments[a].tree == morphology.segments[b].tree && !is_above(morphology, a, b))
        return true;
    }
  }
  return false;
}

}  // namespace

TEST_CASE("written segments are kept uncut, and numbered depth-first by name") {
  const Morphology morphology = two_trees();
  const auto& segments = morphology.segments;
  REQUIRE(segments.size() == 4);
  CHECK(morphology.trees == 2);
  CHECK(segments[1].name == "down");
  CHECK(segments[2].parent == 0);
  CHECK(segments[2].distance_um == 100);
  CHECK(planar_distance(segments[2].path.back(), 100, 50) == Approx(0));
  CHECK(segments[3].tree == 1);
  CHECK(planar_distance(segments[3].path.back(), -200, 0) == Approx(0));
}

TEST_CASE("siblings without an angle fan out around their parent's direction") {
  const Morphology morphology =
      assemble({{"trunk", "soma", 0, 3, 90}, {"a", "trunk", 10}, {"b", "trunk", 10}});
  CHECK(morphology.segments[1].path.back().x == Approx(5));
  CHECK(morphology.segments[2].path.back().x == Approx(-5));
  CHECK(point_at(morphology, {0, 0.5}) == Point{});
}

TEST_CASE("a fault in written segments names its entry") {
  CHECK(assembly_error({{"a", "soma"}, {"a", "soma"}}) == "1: two segments are named \"a\"");
  CHECK(assembly_error({{"a", "soma"}, {"b", "c"}}).starts_with("1: the parent of \"b\" is \"c\""));
  CHECK(assembly_error({{"a", "b"}, {"b", "c"}, {"c", "b"}})
            .starts_with("1: the parents of \"b\" form a cycle"));
  CHECK(assembly_error({{"soma", "soma"}}) == "0: a segment cannot be named \"soma\"");
  CHECK(assembly_error({{"", "soma"}}) == "0: a segment needs a name");
  CHECK(assembly_error({{"a", "soma", -1}}).starts_with("0: the length"));
  CHECK(assembly_error(std::vector<WrittenSegment>(max_segments + 1)).ends_with("at most 60000 segments"));
}

TEST_CASE("a selection meets all of its criteria") {
  const Morphology morphology = two_trees();
  Selection selection;
  CHECK(select(morphology, selection) == std::vector{0, 1, 2, 3});
  selection.min_distance_um = 100;
  CHECK(select(morphology, selection) == std::vector{1, 2, 3});
  SUBCASE("distance") {
    selection.max_distance_um = 100;
    CHECK(select(morphology, selection) == std::vector{3});
  }
  SUBCASE("type and name") {
    selection.types = {4};
    selection.names = {"up", "b"};
    CHECK(select(morphology, selection) == std::vector{2});
  }
  SUBCASE("tree and id") {
    selection.trees = {0};
    selection.ids = {3, 1, 0};
    CHECK(select(morphology, selection) == std::vector{1});
  }
}

TEST_CASE("each tree within reach is touched at its nearest point") {
  const Morphology morphology = two_trees();
  const CableIndex index(morphology);
  const auto touches = index.touches(30, 40, 50);
  REQUIRE(touches.size() == 2);
  CHECK(touches[0].place.position == Approx(0.3));
  CHECK(touches[0].distance_um == Approx(40));
  CHECK(touches[1].place.segment == 3);
  CHECK(touches[1].distance_um == Approx(50));
  CHECK(index.touches(30, 40, 49).size() == 1);
  CHECK(index.touches(30, 40, 39).empty());
  CHECK(planar_distance(beside(morphology, {2, 0.5}, 10), 90, 25) == Approx(0));
}

TEST_CASE("a point at a fork belongs to the parent") {
  const auto touches = CableIndex(two_trees()).touches(120, 0, 50);
  REQUIRE(touches.size() == 1);
  CHECK(touches[0].place.segment == 0);
  CHECK(touches[0].place.position == 1);
}

TEST_CASE("depth counts along the cable, but not toward an electrode") {
  const Reconstruction cell{{{{0, 0, 0}, 3, no_parent}, {{0, 0, 60}, 3, 0}, {{0, 20, 60}, 3, 1}}};
  const Morphology morphology = cut_into_segments(cell, 100);
  const Touch touch = CableIndex(morphology).touches(5, 10, 6).at(0);
  CHECK(touch.place.position == Approx(70.0 / 80));
  CHECK(touch.distance_um == Approx(5));
  CHECK(planar_distance(beside(morphology, {0, 0.25}, 5), -5, 0) == Approx(0));
}

TEST_CASE("the index agrees with a walk along all of the cable") {
  RandomStream draws(Random(1, "points"));
  for (int seed = 0; seed < 30; ++seed) {
    const Morphology morphology = grown(seed);
    const double x = draws.uniform(-300, 300);
    const double y = draws.uniform(-300, 300);
    std::vector<double> walked_um(morphology.trees, 1e9);
    for (int id = 0; id < std::ssize(morphology.segments); ++id) {
      double& nearest_um = walked_um[morphology.segments[id].tree];
      for (int step = 0; step <= 100; ++step) {
        nearest_um = std::min(nearest_um, planar_distance(point_at(morphology, {id, step / 100.0}), x, y));
      }
    }
    const auto touches = CableIndex(morphology).touches(x, y, 1000);
    REQUIRE(touches.size() == walked_um.size());
    for (std::size_t tree = 0; tree < touches.size(); ++tree) {
      CHECK(touches[tree].distance_um <= walked_um[tree] + 1e-6);
      CHECK(morphology.segments[touches[tree].place.segment].tree == tree);
      CHECK(planar_distance(point_at(morphology, touches[tree].place), x, y) ==
            Approx(touches[tree].distance_um));
    }
  }
}

TEST_CASE("a grown cell depends on its seed, and has the shape asked for") {
  CHECK(grown(1) == grown(1));
  CHECK(grown(1) != grown(2));
  const MorphologyMeasures measures = measure(grow({64, 64, 200, 200, 256}, Random(1, "cell")));
  CHECK(measures.stems == 64);
  CHECK(measures.tips == 64 * 256);
  CHECK(measures.longest_path_um == Approx(200));
}

TEST_CASE("the default cell has about 50 segments, and suits the electrode grid") {
  RandomStream draws(Random(1, "placement"));
  std::size_t segments = 0;
  int with_pair = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Morphology morphology = grown(seed);
    CHECK((morphology.trees >= 3 && morphology.trees <= 5));
    segments += morphology.segments.size();
    const double x_um = draws.uniform(-100, 100);
    with_pair += grid_touches_two_branches_of_a_tree(morphology, x_um, draws.uniform(-100, 100));
  }
  CHECK((segments > 4500 && segments < 5500));
  CHECK(with_pair > 90);
}

TEST_CASE("growth out of range is refused by name") {
  const auto refusal = [](const Growth& growth) {
    return test::message_of<MorphologyError>([&] { grow(growth, Random()); });
  };
  CHECK(refusal({.tips_per_tree = 1'000'000}) == "`tips_per_tree` is 1e+06, and must be from 1 to 256");
  CHECK(refusal({.min_trees = 6}) == "`max_trees` is 5, and must be from 6 to 64");
  CHECK(refusal({.max_reach_um = std::nan("")}).starts_with("`max_reach_um`"));
}
