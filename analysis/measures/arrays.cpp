#include "analysis/measures/arrays.hpp"

#include <algorithm>

namespace ramulus::measures {

std::vector<Time> sorted_ticks(Numbers times_ms) {
  std::vector<Time> times(times_ms.size());
  std::ranges::transform(times_ms, times.begin(), ticks);
  if (!std::ranges::is_sorted(times)) std::ranges::sort(times);
  return times;
}

Bins::Bins(double start_ms, double stop_ms, double bin_ms) : start_(ticks(start_ms)), width_(ticks(bin_ms)) {
  require(width_ > 0, "bin_ms must be positive");
  const Time whole = (ticks(stop_ms) - start_) / width_;
  require(whole > 0, "the window must be at least one bin long");
  require(whole <= most_bins, "there would be over 10 million bins; raise bin_ms");
  size_ = whole;
}

Histogram::Histogram(const Bins& bins) : counts(bins.size()) {
  for (std::size_t bin = 0; bin <= bins.size(); ++bin) edges_ms.push_back(to_ms(bins.edge(bin)));
}

std::vector<double> Histogram::rates_hz(std::size_t summed) const {
  const double seconds = static_cast<double>(summed) * (edges_ms.back() - edges_ms.front()) / 1000 /
                         static_cast<double>(counts.size());
  std::vector<double> rates(counts.size());
  std::ranges::transform(counts, rates.begin(),
                         [&](auto count) { return static_cast<double>(count) / seconds; });
  return rates;
}

}  // namespace ramulus::measures
