#include "analysis/estimate.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <ranges>

namespace ramulus {
namespace {

double t_quantile(std::size_t degrees, double probability) {
  using Doubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return quantile(boost::math::students_t_distribution<double, Doubles>(static_cast<double>(degrees)),
                  probability);
}

}  // namespace

Estimate estimate_mean(std::span<const double> values) {
  const double unknown = std::numeric_limits<double>::quiet_NaN();
  Estimate estimate{values.size(), unknown, unknown, unknown};
  if (values.empty()) return estimate;
  const auto n = static_cast<double>(values.size());
  estimate.mean = std::accumulate(values.begin(), values.end(), 0.0) / n;
  if (values.size() == 1) return estimate;
  double squares = 0;
  for (const double value : values) squares += (value - estimate.mean) * (value - estimate.mean);
  estimate.sd = std::sqrt(squares / (n - 1));
  estimate.margin = t_quantile(values.size() - 1, 0.975) * estimate.sd / std::sqrt(n);
  return estimate;
}

std::optional<std::size_t> group_size_to_tell(const Estimate& one, const Estimate& other) {
  constexpr std::size_t most = 1'000'000;
  const double gap = std::abs(one.mean - other.mean);
  const double spread = std::hypot(one.sd, other.sd);
  const auto too_few = [&](std::size_t size) {
    const double needed = t_quantile(2 * size - 2, 0.975) + t_quantile(2 * size - 2, 0.8);
    return needed * spread > gap * std::sqrt(static_cast<double>(size));
  };
  if (!(gap > 0) || std::isnan(spread) || too_few(most)) return std::nullopt;
  return *std::ranges::partition_point(std::views::iota(std::uint32_t{2}, std::uint32_t{most + 1}), too_few);
}

}  // namespace ramulus
