#pragma once

#include <vector>

#include "analysis/run_tables.hpp"
#include "scenarios/scenario.hpp"

namespace ramulus {

/// Writes levels, gains and the patch trace, at intervals or at each change. It only reads.
class Probes {
 public:
  Probes(const std::vector<Probe>& probes, Culture& culture, const Rig& rig, RunWriter& file);

  /// The run must pause just after this time, so that a sample has all of its instant's events.
  [[nodiscard]] Time next_sample() const;
  /// Call after each window.
  void record();

 private:
  struct Sampled {
    const Probe* probe;
    Report report;
    Time next;
  };
  struct Watched {
    const Probe* probe;
    run_tables::Events events;
  };

  void sample(Sampled& sampled);
  void record_changes();

  Culture& culture_;
  const Rig& rig_;
  std::vector<Sampled> sampled_;
  std::vector<Watched> watched_;
  std::vector<float> frame_;
  std::vector<Change> changes_;
};

}  // namespace ramulus
