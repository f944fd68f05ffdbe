#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace ramulus {

/// Of a sample's mean. What too few values cannot tell is NaN.
struct Estimate {
  std::size_t n = 0;
  double mean = 0;
  double sd = 0;
  double margin = 0;  ///< Half of Student's 95% confidence interval.
};

Estimate estimate_mean(std::span<const double> values);

/// The size of each of two groups at which a two-sided t test at 5% tells means and spreads like these apart
/// four times in five. None if the means are equal, or past a million.
std::optional<std::size_t> group_size_to_tell(const Estimate& one, const Estimate& other);

}  // namespace ramulus
