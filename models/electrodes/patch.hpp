#pragma once

#include <vector>

#include "models/networks/culture.hpp"

namespace ramulus {

/// The shape of one terminal's spike, in mV above the levels on which it rides.
struct Waveform {
  static constexpr double lowest_peak_mv = 80;

  double peak_mv = 100;
  double rise_ms = 0.4;
  double width_ms = 1;
  double trough_mv = 8;

  [[nodiscard]] double at(double since_spike_ms) const;
};

/// A spike as a rig sees it.
struct Response {
  Time time = 0;
  int waveform = 0;  ///< Equal for spikes that look alike.
};

inline constexpr Bounds any_waveform{0, std::numeric_limits<int>::max()};

struct PatchSetup {
  CellId cell;
  double rest_mv = -65;
  double detection_mv = -20;  ///< A spike is timed where the trace crosses this.
};

/// A whole-cell recording. It only reads.
class Patch {
 public:
  Patch(const Culture& culture, const PatchSetup& setup);

  /// Takes each spike of the patched cell.
  Response hear(const Spike& spike);
  /// The trace at `time`, which lies after the last event handled and before the next.
  [[nodiscard]] double voltage_mv(Time time) const;

  void archive(Fields& row) {
    row.past("last_spike", last_spike_);
    row.index("last_terminal", last_terminal_, waveforms_.size());
  }

 private:
  const Culture& culture_;
  PatchSetup setup_;
  std::vector<Waveform> waveforms_;  // By terminal.
  Time last_spike_ = long_ago;
  int last_terminal_ = 0;
};

}  // namespace ramulus
