#include "sim/loop.hpp"

#include <algorithm>
#include <chrono>

namespace ramulus {
namespace {

// Callers record and look for interruptions between windows, so even unconnected blocks have them.
constexpr Time longest_window = 100 * millisecond;
// A shorter window is over before another thread could take its share.
constexpr std::chrono::microseconds shortest_shared_window(6);

}  // namespace

Loop::Loop(const std::vector<Block*>& blocks, Time shortest_delay, Team& team)
    : shortest_delay_(shortest_delay), team_(team) {
  for (Block* block : blocks) lanes_.push_back({block, {}});
}

std::span<const Spike> Loop::step(Time until) {
  Time start = spikes_.empty() ? never : spikes_.front().time + shortest_delay_;
  for (const Lane& lane : lanes_) start = std::min(start, lane.block->next_time());
  if (start >= until) {
    now_ = std::max(now_, until);
    return {};
  }
  const Time end = std::min(until, std::max(start, now_) + std::min(shortest_delay_, longest_window));
  run_blocks(end);
  gather_spikes();
  now_ = end;
  return spikes_;
}

void Loop::run_blocks(Time until) {
  const auto run = [this, until](std::size_t index) {
    Lane& lane = lanes_[index];
    lane.spikes.clear();
    lane.block->receive(spikes_);
    lane.block->advance(until, lane.spikes);
  };
  const auto run_here = [&] {
    for (std::size_t index = 0; index < lanes_.size(); ++index) run(index);
  };
  if (team_.size() == 1 || lanes_.size() == 1) {
    run_here();
    return;
  }
  // The clock only chooses the threads, which changes no result.
  const auto began = std::chrono::steady_clock::now();
  if (worth_sharing_) {
    team_.for_each(lanes_.size(), run);
  } else {
    run_here();
  }
  worth_sharing_ = std::chrono::steady_clock::now() - began > shortest_shared_window;
}

// Merges the lanes' sorted runs in pairs, until one is left.
void Loop::gather_spikes() {
  spikes_.clear();
  run_ends_.assign(1, 0);
  for (const Lane& lane : lanes_) {
    if (lane.spikes.empty()) continue;
    spikes_.insert(spikes_.end(), lane.spikes.begin(), lane.spikes.end());
    run_ends_.push_back(spikes_.size());
  }
  const std::size_t runs = run_ends_.size() - 1;
  const auto edge = [&](std::size_t run) { return spikes_.data() + run_ends_[std::min(run, runs)]; };
  for (std::size_t width = 1; width < runs; width *= 2) {
    merged_.resize(spikes_.size());
    for (std::size_t run = 0; run < runs; run += 2 * width) {
      std::merge(edge(run), edge(run + width), edge(run + width), edge(run + 2 * width),
                 merged_.data() + run_ends_[run], by_time_then_source);
    }
    spikes_.swap(merged_);
  }
}

void Loop::start_at(Time time) {
  now_ = time;
  for (const Lane& lane : lanes_) lane.block->skip_to(time);
}

}  // namespace ramulus
