#pragma once

#include "analysis/measures/arrays.hpp"

namespace ramulus::measures {

/// The spikes of `cells` cells, which count from 0. Those of each cell are in order of time.
struct Spikes {
  Numbers times_ms;
  std::span<const std::uint64_t> ids;
  std::size_t cells = 0;
};

/// A row for each cell.
struct FiringStatistics {
  std::vector<std::int64_t> spikes;
  std::vector<double> rate_hz;
  std::vector<double> mean_interval_ms;
  std::vector<double> interval_cv;
};

/// Of the spikes from the start to the stop, both included.
FiringStatistics firing_statistics(const Spikes& spikes, double start_ms, double stop_ms);

/// Of the intervals between successive spikes of one cell, over all cells.
Histogram interval_histogram(const Spikes& spikes, const Bins& bins);

Histogram time_histogram(Numbers times_ms, const Bins& bins);

/// Of the time from each reference to each spike. With the onsets of pulses as references this is the
/// peri-stimulus histogram, and with another train the cross-correlogram.
Histogram lag_histogram(Numbers references_ms, Numbers times_ms, const Bins& bins);

/// Bins centred on 0 and on each multiple of `bin_ms` up to `max_lag_ms`, either way.
Bins centred_bins(double max_lag_ms, double bin_ms);

struct BurstCriteria {
  double rate_factor;  ///< Each bin of a burst holds at least this many times the mean count.
  double least_share;  ///< Of the cells, those that must fire in it.
  std::int64_t least_spikes;
};

/// A row for each burst. It runs from the start of its first bin to the end of its last.
struct Bursts {
  std::vector<double> start_ms;
  std::vector<double> stop_ms;
  std::vector<std::int64_t> spikes;
  std::vector<std::int64_t> cells;
};

/// All the spikes must be in order of time.
Bursts network_bursts(const Spikes& spikes, const Bins& bins, const BurstCriteria& criteria);

}  // namespace ramulus::measures
