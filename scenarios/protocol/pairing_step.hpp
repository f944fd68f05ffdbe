#pragma once

#include "scenarios/protocol/stimulation.hpp"

namespace ramulus {

/// Training: pairs of a pulse that evokes a spike and one that is too weak to.
class PairingStep final : public Step {
 public:
  struct Side {
    ElectrodeChoice electrode;
    Amplitude amplitude;
    Time duration = 0;
  };
  struct Settings {
    Side evoking;
    Side trained;
    Stimulation stimulation;
    int pairs = 50;
    double frequency_hz = 5;
    Time lag = 4 * millisecond;  ///< Of the trained pulse after the evoking one.
    bool timed_at_soma = true;   ///< Or else from onset to onset.
  };

  PairingStep(StepHeading heading, const Settings& settings)
      : Step(std::move(heading)), settings_(settings) {}

 private:
  void begin(Lab& lab) override;
  bool resume(Lab& lab) override;
  void archive_progress(const Archive& state, Fields& row, Bounds electrodes) override;
  Stimulus plan(const Side& side, Lab& lab) const;
  void give(Stimulus stimulus, bool is_trained, Lab& lab) const;

  Settings settings_;
  Stimulus evoking_;  // Their onsets count from the beat.
  Stimulus trained_;
  Time start_ = 0;
  PairingResult result_;
};

}  // namespace ramulus
