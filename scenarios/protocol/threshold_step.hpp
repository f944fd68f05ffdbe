#pragma once

#include "scenarios/protocol/stimulation.hpp"

namespace ramulus {

/// For each electrode in turn, raises the amplitude until enough pulses evoke a spike.
class ThresholdStep final : public Step {
 public:
  struct Settings {
    std::vector<ElectrodeChoice> electrodes;
    Stimulation stimulation;
    int pulses = 5;
    int needed = 3;
    double frequency_hz = 1;
  };

  ThresholdStep(StepHeading heading, Settings settings)
      : Step(std::move(heading)), settings_(std::move(settings)) {}

 private:
  /// The pulses at one amplitude.
  struct Rung {
    int height = 0;
    int given = 0;
    int responses = 0;
    int waveform = 0;
    double latency_sum_ms = 0;
  };

  void begin(Lab& lab) override;
  bool resume(Lab& lab) override;
  void archive_progress(const Archive& state, Fields& row, Bounds electrodes) override;
  void judge_rung(Lab& lab);
  [[nodiscard]] double amplitude_mv() const;

  Settings settings_;
  std::vector<int> electrodes_;
  std::size_t current_ = 0;
  Rung rung_;
};

}  // namespace ramulus
