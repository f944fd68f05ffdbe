#include "models/electrodes/electrode_array.hpp"

#include <numbers>

namespace ramulus {
namespace {

Point turned(double x, double y, double angle_deg) {
  const double angle = angle_deg * std::numbers::pi / 180;
  return {x * std::cos(angle) - y * std::sin(angle), x * std::sin(angle) + y * std::cos(angle), 0};
}

}  // namespace

std::vector<Electrode> standard_grid(double pitch_um, double coupling) {
  std::vector<Electrode> grid;
  for (int column = 1; column <= 8; ++column) {
    for (int row = 1; row <= 8; ++row) {
      const bool corner = (column == 1 || column == 8) && (row == 1 || row == 8);
      const std::string label = std::to_string(10 * column + row);
      if (corner || label == reference_label) continue;
      grid.push_back({label, {(column - 4.5) * pitch_um, (4.5 - row) * pitch_um, 0}, coupling});
    }
  }
  return grid;
}

Pose Placement::draw(const Seeds& seeds, std::string_view population, std::uint32_t cell,
                     std::uint32_t attempt) const {
  const Random random = Random(seeds.placement, population).split(attempt);
  return {x_um.value_or((random.uniform(cell, 0) - 0.5) * width_um),
          y_um.value_or((random.uniform(cell, 1) - 0.5) * width_um),
          angle_deg.value_or(random.uniform(cell, 2) * 360)};
}

Point to_dish(const Pose& pose, const Point& on_cell) {
  const Point offset = turned(on_cell.x, on_cell.y, pose.angle_deg);
  return {pose.x_um + offset.x, pose.y_um + offset.y, 0};
}

Point to_cell(const Pose& pose, const Point& on_dish) {
  return turned(on_dish.x - pose.x_um, on_dish.y - pose.y_um, -pose.angle_deg);
}

}  // namespace ramulus
