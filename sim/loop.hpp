#pragma once

#include <span>
#include <vector>

#include "sim/block.hpp"
#include "sim/team.hpp"

namespace ramulus {

/// Runs blocks side by side, one window at a time, and passes their spikes on between windows.
class Loop {
 public:
  /// No spike may act on a block sooner than `shortest_delay`, which is positive.
  /// The blocks and the team must outlive the loop.
  Loop(const std::vector<Block*>& blocks, Time shortest_delay, Team& team);

  /// Skips empty time and runs one window, never past `until`.
  /// Returns the window's spikes in order; they last until the next call.
  std::span<const Spike> step(Time until);

  /// Every event before this time has been handled. A window that throws does not move it.
  [[nodiscard]] Time now() const { return now_; }

  /// The last window's spikes, which the blocks have yet to receive.
  [[nodiscard]] std::span<const Spike> unreceived() const { return spikes_; }
  /// Makes a loop that has not run yet go on from this time.
  void start_at(Time time);

 private:
  struct alignas(64) Lane {  // Each is written by another thread.
    Block* block = nullptr;
    std::vector<Spike> spikes;
  };

  void run_blocks(Time until);
  void gather_spikes();

  std::vector<Lane> lanes_;
  Time shortest_delay_;
  Team& team_;
  Time now_ = 0;
  std::vector<Spike> spikes_;  // Not yet received by the blocks.
  std::vector<Spike> merged_;
  std::vector<std::size_t> run_ends_;
  bool worth_sharing_ = true;
};

}  // namespace ramulus
