#include "analysis/measures/spikes.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/firing.hpp"

namespace ramulus::measures {
namespace {

void check_sizes(const Spikes& spikes) {
  require(spikes.times_ms.size() == spikes.ids.size(), "each spike needs a time and a cell");
  require(spikes.cells <= 100'000'000, "there can be at most 100 million cells");
  require(std::ranges::all_of(spikes.ids, [&](auto id) { return id < spikes.cells; }),
          "the cells' ids must lie from 0 to one below their number");
}

// Calls `visit(cell, time, time of the cell's spike before)`. That is `long_ago` for its first.
template <class Visit>
void for_each_spike(const Spikes& spikes, Visit visit) {
  std::vector<Time> latest(spikes.cells, long_ago);
  for (std::size_t spike = 0; spike < spikes.ids.size(); ++spike) {
    const std::uint64_t cell = spikes.ids[spike];
    const Time time = ticks(spikes.times_ms[spike]);
    require(time >= latest[cell], "each cell's spikes must be in order of time");
    visit(cell, time, latest[cell]);
    latest[cell] = time;
  }
}

std::int64_t count_distinct(std::span<const std::uint64_t> ids, std::vector<bool>& seen) {
  std::int64_t distinct = 0;
  for (const std::uint64_t id : ids) {
    if (!seen[id]) ++distinct;
    seen[id] = true;
  }
  for (const std::uint64_t id : ids) seen[id] = false;
  return distinct;
}

}  // namespace

FiringStatistics firing_statistics(const Spikes& spikes, double start_ms, double stop_ms) {
  const Time start = ticks(start_ms);
  const Time stop = ticks(stop_ms);
  require(stop > start, "stop_ms must lie after start_ms");
  check_sizes(spikes);
  std::vector<Firing> cells(spikes.cells);
  for_each_spike(spikes, [&](std::uint64_t cell, Time time, Time /*before*/) {
    if (time >= start && time <= stop) cells[cell].add(time);
  });
  FiringStatistics statistics;
  for (const Firing& cell : cells) {
    statistics.spikes.push_back(static_cast<std::int64_t>(cell.spikes()));
    statistics.rate_hz.push_back(GroupFiring{1, cell.spikes()}.rate_hz(stop - start).value_or(absent));
    statistics.mean_interval_ms.push_back(cell.mean_interval_ms().value_or(absent));
    statistics.interval_cv.push_back(cell.interval_cv().value_or(absent));
  }
  return statistics;
}

Histogram interval_histogram(const Spikes& spikes, const Bins& bins) {
  check_sizes(spikes);
  Histogram histogram(bins);
  for_each_spike(spikes, [&](std::uint64_t /*cell*/, Time time, Time before) {
    if (before != long_ago && bins.holds(time - before)) ++histogram.counts[bins.bin_of(time - before)];
  });
  return histogram;
}

Histogram time_histogram(Numbers times_ms, const Bins& bins) {
  Histogram histogram(bins);
  for (const double time_ms : times_ms) {
    if (const Time time = ticks(time_ms); bins.holds(time)) ++histogram.counts[bins.bin_of(time)];
  }
  return histogram;
}

Histogram lag_histogram(Numbers references_ms, Numbers times_ms, const Bins& bins) {
  const std::vector<Time> times = sorted_ticks(times_ms);
  Histogram histogram(bins);
  for (const double reference_ms : references_ms) {
    const Time reference = ticks(reference_ms);
    auto time = std::ranges::lower_bound(times, reference + bins.start());
    for (; time != times.end() && bins.holds(*time - reference); ++time)
      ++histogram.counts[bins.bin_of(*time - reference)];
  }
  return histogram;
}

Bins centred_bins(double max_lag_ms, double bin_ms) {
  const Time width = ticks(bin_ms);
  require(width > 0 && max_lag_ms >= 0, "bin_ms must be positive, and max_lag_ms cannot be negative");
  const Time reach = ticks(max_lag_ms) / width * width;
  return {to_ms(-reach - width / 2), to_ms(reach + width), bin_ms};
}

Bursts network_bursts(const Spikes& spikes, const Bins& bins, const BurstCriteria& criteria) {
  check_sizes(spikes);
  require(criteria.rate_factor > 0, "rate_factor must be positive");
  require(criteria.least_share >= 0 && criteria.least_share <= 1, "least_share must lie from 0 to 1");
  const std::vector<std::int64_t> counts = time_histogram(spikes.times_ms, bins).counts;
  require(std::ranges::is_sorted(spikes.times_ms), "the spikes must be in order of time");
  const double mean =
      static_cast<double>(std::reduce(counts.begin(), counts.end())) / static_cast<double>(counts.size());
  const auto is_high = [&](auto count) {
    return count > 0 && static_cast<double>(count) >= criteria.rate_factor * mean;
  };

  Bursts bursts;
  std::vector<bool> seen(spikes.cells);
  for (auto first = std::ranges::find_if(counts, is_high); first != counts.end();) {
    const auto end = std::find_if_not(first, counts.end(), is_high);
    const Time start = bins.edge(first - counts.begin());
    const auto earlier =
        std::ranges::lower_bound(spikes.times_ms, start, {}, ticks) - spikes.times_ms.begin();
    const std::int64_t inside = std::reduce(first, end);
    const std::int64_t cells = count_distinct(spikes.ids.subspan(earlier, inside), seen);
    if (inside >= criteria.least_spikes &&
        static_cast<double>(cells) / static_cast<double>(spikes.cells) >= criteria.least_share) {
      bursts.start_ms.push_back(to_ms(start));
      bursts.stop_ms.push_back(to_ms(bins.edge(end - counts.begin())));
      bursts.spikes.push_back(inside);
      bursts.cells.push_back(cells);
    }
    first = std::find_if(end, counts.end(), is_high);
  }
  return bursts;
}

}  // namespace ramulus::measures
