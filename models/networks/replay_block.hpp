#pragma once

#include <algorithm>
#include <vector>

#include "sim/block.hpp"

namespace ramulus {

/// Sources that emit recorded spikes.
class ReplayBlock final : public Block {
 public:
  /// The spikes are in order, count their sources from 0, and must outlive the block.
  ReplayBlock(const std::vector<Spike>& recorded, std::uint32_t first_source)
      : recorded_(recorded), first_source_(first_source) {}

  [[nodiscard]] Time next_time() const override {
    return played_ < recorded_.size() ? recorded_[played_].time : never;
  }
  void receive(std::span<const Spike> /*spikes*/) override {}
  void advance(Time until, std::vector<Spike>& spikes) override {
    while (next_time() < until) spikes.emplace_back(recorded_[played_++]).source += first_source_;
  }
  void skip_to(Time time) override {
    played_ = std::ranges::lower_bound(recorded_, time, {}, &Spike::time) - recorded_.begin();
  }

 private:
  const std::vector<Spike>& recorded_;
  std::uint32_t first_source_;
  std::size_t played_ = 0;
};

}  // namespace ramulus
