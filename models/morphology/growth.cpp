#include "models/morphology/growth.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string_view>
#include <vector>

#include "models/morphology/geometry.hpp"

namespace ramulus {
namespace {

constexpr double soma_radius_um = 8;
constexpr int steps_per_branch = 8;

void check_range(std::string_view field, double value, double low, double high) {
  if (value >= low && value <= high) return;
  throw MorphologyError(fmt::format("`{}` is {:g}, and must be from {:g} to {:g}", field, value, low, high));
}

void check(const Growth& growth) {
  check_range("min_trees", growth.min_trees, 1, 64);
  check_range("max_trees", growth.max_trees, growth.min_trees, 64);
  check_range("min_reach_um", growth.min_reach_um, 10, 5000);
  check_range("max_reach_um", growth.max_reach_um, growth.min_reach_um, 5000);
  check_range("tips_per_tree", growth.tips_per_tree, 1, 256);
  check_range("fork_angle_deg", growth.fork_angle_deg, 0, 180);
  check_range("wander_deg", growth.wander_deg, 0, 90);
}

/// Where a branch is about to grow.
struct Bud {
  int sample = 0;
  double heading_deg = 0;
  double distance_um = 0;  ///< From the stem.
  int tips = 1;            ///< How many it will end in.
};

double draw_branch_length_um(const Growth& growth, const Bud& bud, RandomStream& draws) {
  if (bud.tips == 1) return draws.uniform(growth.min_reach_um, growth.max_reach_um) - bud.distance_um;
  // Each fork to come takes one share of the cable, and the tip two: real terminal branches are the longest.
  const double shares = std::ceil(std::log2(bud.tips)) + 2;
  return draws.uniform(0.5, 1.5) * (growth.min_reach_um - bud.distance_um) / shares;
}

void grow_tree(const Growth& growth, double heading_deg, RandomStream& draws, std::vector<Sample>& samples) {
  const auto extend = [&](int from, double angle_deg, double length_um) {
    samples.push_back({step_from(samples[from].point, angle_deg, length_um), basal_type, from});
    return static_cast<int>(samples.size()) - 1;
  };
  std::vector<Bud> buds{{extend(0, heading_deg, soma_radius_um), heading_deg, 0, growth.tips_per_tree}};
  while (!buds.empty()) {
    const Bud bud = buds.back();
    buds.pop_back();
    const double length_um = draw_branch_length_um(growth, bud, draws);
    int end = bud.sample;
    for (int step = 0; step < steps_per_branch; ++step) {
      end = extend(end, bud.heading_deg + growth.wander_deg * draws.uniform(-1, 1),
                   length_um / steps_per_branch);
    }
    if (bud.tips == 1) continue;
    const int left_tips = (bud.tips + static_cast<int>(draws.below(2))) / 2;
    const auto turn_deg = [&] { return growth.fork_angle_deg / 2 * draws.uniform(0.5, 1.5); };
    buds.push_back({end, bud.heading_deg + turn_deg(), bud.distance_um + length_um, left_tips});
    buds.push_back({end, bud.heading_deg - turn_deg(), bud.distance_um + length_um, bud.tips - left_tips});
  }
}

}  // namespace

Reconstruction grow(const Growth& growth, Random random) {
  check(growth);
  RandomStream draws(random);
  const int trees = growth.min_trees + static_cast<int>(draws.below(growth.max_trees - growth.min_trees + 1));
  Reconstruction cell{{Sample{{}, soma_type, no_parent}}};
  for (int tree = 0; tree < trees; ++tree) {
    const double heading_deg = 360 * (tree + draws.uniform(-0.25, 0.25)) / trees;
    grow_tree(growth, heading_deg, draws, cell.samples);
  }
  return cell;
}

}  // namespace ramulus
