#pragma once

#include <vector>

#include "analysis/calibration/trials.hpp"
#include "models/dendrites/cell_type.hpp"

namespace ramulus::calibration {

/// A segment that is seen only through its responses. A failure hides whether the pulse was too weak, or
/// crossed the threshold and tired the segment, so it keeps a weighted guess for each time of the last
/// crossing.
class HiddenBranch {
 public:
  /// The segment's critical frequency is a constant. `strength_sd` is above 0.
  HiddenBranch(const SegmentParameters& segment, double strength_sd)
      : segment_(segment), strength_sd_(strength_sd) {}

  /// Gives the chance of a response to a pulse of this mean height, and then takes the outcome in.
  double take(const Trial& trial, double pulse_mv);

 private:
  struct Guess {
    double weight = 1;
    double level_mv = 0;
    Fatigue fatigue;
  };

  [[nodiscard]] Fatigue fatigue_with(double readiness, Time now) const;
  void drop_unlikely_guesses();

  const SegmentParameters& segment_;
  double strength_sd_;
  std::vector<Guess> guesses_{Guess{}};
  Time updated_ = long_ago;
};

}  // namespace ramulus::calibration
