// Saves and loads point cells. Slices, bundles and timers are turned into what they stand for.

#include <algorithm>

#include "models/networks/point_block.hpp"

namespace ramulus {

void PointBlock::archive(const Archive& state, std::span<const Spike> /*unreceived*/) {
  if (state.loading()) {
    now_ = state.now();
    slice_ = now_ >> SliceGrowth::bits;
    timers_.clear();
  }
  // A slice's crossings are predicted as it begins. Later in it, they are among the pulses.
  const bool begins_slice = state.now() % slice_length == 0;
  std::vector<Time> releases(levels_.size(), long_ago);
  std::vector<Pulse> pulses;
  const Node terminals = cable_.terminals();
  for (const Timer& timer : timers_.events()) {
    if (timer.kind == Timer::Kind::release) {
      releases[timer.target] = timer.time;
      continue;
    }
    if (timer.kind == Timer::Kind::crossing && begins_slice) continue;
    const auto terminal = static_cast<Node>(timer.target % terminals);
    const auto kind = timer.kind == Timer::Kind::stimulus ? Pulse::Kind::stimulus : Pulse::Kind::crossing;
    pulses.push_back({timer.time, static_cast<std::uint16_t>(timer.target / terminals), terminal, terminal,
                      kind, no_contact, timer.mv});
  }
  archive_terminals(state, releases);
  archive_pulses(state, pulses);
  if (state.loading()) restore_timers(state.table("pulses"), releases, pulses);
}

void PointBlock::restore_timers(const Fields& table, std::span<const Time> releases,
                                std::span<const Pulse> pulses) {
  enter_slice(slice_);
  if (now_ % slice_length != 0) timers_.clear();  // What it has just predicted lies partly in the past.
  for (std::size_t target = 0; target < releases.size(); ++target) {
    if (releases[target] != long_ago)
      timers_.push({releases[target], Timer::Kind::release, static_cast<std::uint16_t>(target)});
  }
  for (const Pulse& pulse : pulses) {
    const bool is_crossing = pulse.kind == Pulse::Kind::crossing;
    table.require(is_crossing || pulse.kind == Pulse::Kind::stimulus,
                  "point cells have a pulse that is neither a stimulus nor a crossing");
    timers_.push({pulse.time, is_crossing ? Timer::Kind::crossing : Timer::Kind::stimulus,
                  static_cast<std::uint16_t>(pulse.cell * cable_.terminals() + pulse.node), pulse.mv});
  }
}

// A level in mV would not give the stored value back to the bit. That value is the terminal's offset from its
// steady level as of the epoch's start, and is saved as such.
void PointBlock::archive_terminals(const Archive& state, std::span<Time> releases) {
  const Time slice = state.now() >> SliceGrowth::bits;
  std::vector<double> offsets(levels_.size());
  for (std::size_t target = 0; target < offsets.size(); ++target)
    offsets[target] = levels_[target] == -infinity ? held_[target] : levels_[target];
  carry_to(slice, offsets);

  Fields& row = state.table("terminals");
  for (std::size_t target = 0; target < offsets.size(); ++target) {
    const auto cell = static_cast<std::uint32_t>(cells_.first + target / cable_.terminals());
    const auto terminal = static_cast<Node>(target % cable_.terminals());
    bool fired = offsets[target] == -infinity;
    double offset_mv = fired ? 0 : offsets[target];
    Time offset_time = epoch_start(slice);
    double level_mv = level(cell, terminal, state.now());  // Only for readers of the file.
    row.next().key("cell", cell);
    row.key("terminal", terminal);
    row.number("present_level", level_mv, "mV");
    row.number("offset", offset_mv, "mV");
    row.past("offset_time", offset_time);
    row.time("closed_until", releases[target]);
    row.flag("fired", fired);
    if (!state.loading()) continue;
    const bool closed = releases[target] != long_ago;
    row.require(closed ? releases[target] >= now_ : !fired, "closed_until has passed");
    const double stored = offset_mv * decay(epoch_start(slice) - offset_time, soma_.tau);
    row.require(std::isfinite(stored), "offset is too large");
    levels_[target] = closed ? -infinity : stored;
    held_[target] = fired ? -infinity : stored;
  }
}

std::vector<SpikeInFlight> PointBlock::spikes_in_flight(std::span<const Spike> unreceived) const {
  // An input's pulses take no time to reach a point cell, so every bundle is of a connection.
  std::vector<Bundle> sent = bundles_.events();
  for (Bundle& bundle : sent) bundle.time -= afferents_.tables[bundle.table].delay_of(bundle.begin);
  afferents_.route(unreceived, [&](Time time, std::size_t table, std::uint32_t begin, std::uint32_t end) {
    if (begin < end) sent.push_back({time, begin, 0, static_cast<std::uint16_t>(table)});
  });
  std::sort(sent.begin(), sent.end());

  std::vector<SpikeInFlight> spikes;
  for (auto bundle = sent.begin(); bundle != sent.end();) {
    const Bundle first = *bundle;
    const std::vector<std::uint32_t>& starts = afferents_.tables[first.table].row_starts;
    const auto row_end = std::ranges::upper_bound(starts, first.begin);
    const auto source = static_cast<std::uint32_t>(row_end - starts.begin() - 1);
    for (; bundle != sent.end() && *bundle < Bundle{first.time, *row_end, 0, first.table}; ++bundle) {
      // A recorded source may fire twice at one instant.
      if (bundle->begin == first.begin) spikes.push_back({first.time, first.table, source});
    }
  }
  return spikes;
}

}  // namespace ramulus
