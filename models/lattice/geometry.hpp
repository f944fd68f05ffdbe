#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "models/lattice/samples.hpp"

// The vector arithmetic that the training methods share.

namespace ramulus::lattice {

using Direction = std::vector<double>;

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// Over the length of `a`. Four partial sums let the compiler use vectors without reordering anything.
inline double dot(Point a, Point b) {
  std::array<double, 4> sums{};
  std::size_t i = 0;
  for (; i + 4 <= a.size(); i += 4) {
    for (std::size_t k = 0; k < 4; ++k) sums[k] += a[i + k] * b[i + k];
  }
  for (; i < a.size(); ++i) sums[0] += a[i] * b[i];
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/// `sum += factor * x`, over the length of `x`.
inline void add_scaled(Direction& sum, double factor, Point x) {
  for (std::size_t i = 0; i < x.size(); ++i) sum[i] += factor * x[i];
}

inline Direction difference(Point a, Point b) {
  Direction result(a.begin(), a.end());
  add_scaled(result, -1, b);
  return result;
}

inline double squared_distance(Point a, Point b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

/// Leaves a vector of no length as it is. Returns the old length.
inline double normalise(Direction& direction) {
  const double length = std::sqrt(dot(direction, direction));
  if (length > 0) {
    for (double& part : direction) part /= length;
  }
  return length;
}

inline Direction mean_of(const Samples& samples, const RowList& rows) {
  Direction mean(samples.features);
  for (const std::uint32_t row : rows)
    add_scaled(mean, 1 / static_cast<double>(rows.size()), samples.row(row));
  return mean;
}

}  // namespace ramulus::lattice
