#include "models/networks/point_block.hpp"

#include <algorithm>
#include <limits>

namespace ramulus {
namespace {

constexpr Time taus_per_epoch = 200;  // The scale would overflow at 709.

}  // namespace

PointBlock::PointBlock(const Network& network, const Cable& cable, CellRange cells)
    : CellBlock(network, cable, cells),
      growth_(soma_.tau),
      steady_mv_(soma_.level_under(soma_.current_pa)),
      rests_above_threshold_(steady_mv_ > soma_.threshold_mv),
      slices_per_epoch_(std::max<Time>(taus_per_epoch * soma_.tau / SliceGrowth::slice, 1)),
      held_(cells.count * cable.nodes()),
      bundles_(afferents_.longest_delay() + 2 * SliceGrowth::slice),
      timers_(std::max(soma_.refractory, 30 * millisecond)) {
  for (std::uint32_t cell = 0; cell < cells.count; ++cell) {
    for (Node terminal = 0; terminal < cable.terminals(); ++terminal) {
      levels_.push_back(dice_.initial_mv(soma_, cells.first + cell, terminal) - steady_mv_);
    }
  }
  for (const std::size_t index : afferents_.poisson_tables) {
    const SynapseTable& table = afferents_.tables[index];
    for (std::size_t synapse = 0; synapse < table.targets.size(); ++synapse) {
      drive_targets_.push_back(table.targets[synapse]);
      drive_weights_mv_.push_back(table.weight_of(synapse));
    }
  }
  if (std::ranges::adjacent_find(drive_weights_mv_, std::not_equal_to()) == drive_weights_mv_.end()) {
    drive_weights_mv_.resize(1);
  }
  enter_slice(0);
}

Time PointBlock::next_time() const {
  const Time next_scan = rests_above_threshold_ ? (slice_ + 1) * SliceGrowth::slice : never;
  return std::min({bundles_.earliest(), timers_.earliest(), afferents_.earliest(), next_scan});
}

void PointBlock::receive(std::span<const Spike> spikes) {
  afferents_.route(spikes, [this](auto... row) { send(row...); });
}

inline void PointBlock::send(Time time, std::size_t table, std::uint32_t begin, std::uint32_t end) {
  const SynapseTable& synapses = afferents_.tables[table];
  check_growth(bundles_, end - begin, time);
  while (begin < end) {
    std::uint32_t stop = std::min<std::uint32_t>(end, begin + std::numeric_limits<std::uint16_t>::max());
    Time delay = synapses.delay;
    if (!synapses.delays.empty()) {
      delay = synapses.delays[begin];
      std::uint32_t same = begin + 1;
      while (same < stop && synapses.delays[same] == delay) ++same;
      stop = same;
    }
    bundles_.push(
        {time + delay, begin, static_cast<std::uint16_t>(stop - begin), static_cast<std::uint16_t>(table)});
    begin = stop;
  }
}

void PointBlock::stimulate(Time time, std::uint32_t cell, Node node, Contact /*contact*/, double mv) {
  const auto target = static_cast<std::uint16_t>((cell - cells_.first) * cable_.nodes() + node);
  timers_.push({time, Timer::Kind::stimulus, target, mv});
}

void PointBlock::advance(Time until, std::vector<Spike>& spikes) {
  for (now_ = std::max(now_, next_time()); now_ < until; now_ = std::max(now_, next_time())) {
    if (const Time slice = now_ >> SliceGrowth::slice_bits; slice != slice_) enter_slice(slice);
    const Time end = std::min(until, (slice_ + 1) * SliceGrowth::slice);
    afferents_.play_trains(end, [this](auto... row) { send(row...); });
    run(end, spikes);
    now_ = end;
  }
  now_ = until;
}

// One epoch at a time, so that it does not matter which were skipped. After 16 nothing is left.
void PointBlock::carry_to(Time slice, std::span<double> stored) const {
  const Time epochs = std::min<Time>(slice / slices_per_epoch_ - slice_ / slices_per_epoch_, 16);
  for (Time epoch = 0; epoch < epochs; ++epoch) {
    const double left = decay(slices_per_epoch_ * SliceGrowth::slice, soma_.tau);
    for (double& level : stored) level *= left;
  }
}

void PointBlock::enter_slice(Time slice) {
  carry_to(slice, levels_);
  carry_to(slice, held_);
  slice_ = slice;
  const Time start = slice * SliceGrowth::slice;
  scale_ = decay(epoch_start(slice) - start, soma_.tau);
  threshold_ = (soma_.threshold_mv - tolerance_mv - steady_mv_) * scale_;
  if (!rests_above_threshold_) return;
  slice_alert_ = threshold_ * growth_(SliceGrowth::slice - 1);
  for (std::size_t target = 0; target < levels_.size(); ++target) {
    if (levels_[target] >= slice_alert_) [[unlikely]]
      predict_crossing(target, start);
  }
}

void PointBlock::run(Time until, std::vector<Spike>& spikes) {
  while (true) {
    const Time now = deliver_drive(bundles_.next(timers_.next(until)));
    if (now == until) return;
    const double growth = growth_(now);
    while (timers_.next(now + 1) == now) handle(timers_.pop(), growth);
    while (deliver_drive(now + 1) == now) continue;
    while (bundles_.next(now + 1) == now) deliver(bundles_.pop(), growth);
    if (!candidates_.empty()) settle(now, growth, spikes);
  }
}

// Delivers Poisson pulses before `until`. Stops at one that makes a candidate, and gives its time.
inline Time PointBlock::deliver_drive(Time until) {
  while (afferents_.poisson.next(until) < until) {
    const Time end = std::min(until, afferents_.poisson.drawn_until());
    Time reached = end;
    if (blocked_) {
      afferents_.poisson.pop();
    } else if (drive_weights_mv_.size() == 1) {
      reached = deliver_drawn_drive(end, [scaled = drive_weights_mv_[0] * scale_](auto) { return scaled; });
    } else {
      reached =
          deliver_drawn_drive(end, [&](std::uint32_t slot) { return drive_weights_mv_[slot] * scale_; });
    }
    if (reached < end) return reached;
  }
  return until;
}

inline Time PointBlock::deliver_drawn_drive(Time until, const auto& weight_of) {
  // Copies, since a store to a level could otherwise have changed any of them.
  const Time* times = afferents_.poisson.times();
  const std::uint32_t* slots = afferents_.poisson.slots();
  const std::uint16_t* targets = drive_targets_.data();
  double* levels = levels_.data();
  const double threshold = threshold_;
  const double slice_alert = slice_alert_;

  std::size_t done = 0;
  while (times[done] < until) {
    const double growth = growth_(times[done]);
    const std::uint16_t target = targets[slots[done]];
    levels[target] += weight_of(slots[done]) * growth;
    ++done;
    if (levels[target] >= std::min(threshold * growth, slice_alert)) [[unlikely]] {
      candidates_.push_back(target);
      until = times[done - 1];
      break;
    }
  }
  afferents_.poisson.pop(done);
  synaptic_events_ += done;
  return until;
}

inline void PointBlock::deliver(const Bundle& bundle, double growth) {
  if (blocked_) return;
  synaptic_events_ += bundle.count;
  const SynapseTable& table = afferents_.tables[bundle.table];
  const double scale = scale_ * growth;
  const double alert = alert_at(growth);
  if (!table.has_one_weight()) {
    for (std::uint32_t synapse = bundle.begin; synapse < bundle.begin + bundle.count; ++synapse) {
      add(table.targets[synapse], table.weight_of(synapse) * scale, alert);
    }
    return;
  }
  const std::span targets(table.targets.data() + bundle.begin, bundle.count);
  const double scaled_mv = table.weight_mv * scale;
  double* levels = levels_.data();
#pragma GCC unroll 4
  for (const std::uint16_t target : targets) {
    if ((levels[target] += scaled_mv) >= alert) [[unlikely]]
      candidates_.push_back(target);
  }
}

inline void PointBlock::add(std::uint16_t target, double scaled_mv, double alert) {
  if ((levels_[target] += scaled_mv) >= alert) [[unlikely]]
    candidates_.push_back(target);
}

void PointBlock::handle(const Timer& timer, double growth) {
  switch (timer.kind) {
    case Timer::Kind::release: {
      const double held = held_[timer.target];
      levels_[timer.target] = held == -infinity ? (soma_.reset_mv - steady_mv_) * scale_ * growth : held;
      if (levels_[timer.target] >= slice_alert_) {
        // Without a refractory period, this is the instant at which the cell fired.
        predict_crossing(timer.target, timer.time + (soma_.refractory == 0 ? 1 : 0));
      }
      break;
    }
    case Timer::Kind::stimulus:
      add(timer.target, timer.mv * scale_ * growth, alert_at(growth));
      break;
    case Timer::Kind::crossing:  // Pulses may have put it off since.
      add(timer.target, 0, alert_at(growth));
      break;
  }
}

void PointBlock::settle(Time now, double growth, std::vector<Spike>& spikes) {
  if (candidates_.size() > 1) {
    std::ranges::sort(candidates_);
    candidates_.erase(std::ranges::unique(candidates_).begin(), candidates_.end());
  }
  const std::uint32_t terminals = cable_.terminals();
  for (auto candidate = candidates_.begin(); candidate != candidates_.end();) {
    const auto first = candidate;
    std::uint16_t highest = *candidate;
    while (++candidate != candidates_.end() && *candidate / terminals == highest / terminals) {
      if (levels_[*candidate] > levels_[highest] + tolerance_mv * scale_ * growth) highest = *candidate;
    }
    if (levels_[highest] >= threshold_ * growth) fire(highest, now, growth, spikes);
    for (const std::uint16_t target : std::span(first, candidate)) {
      if (levels_[target] >= slice_alert_) predict_crossing(target, now + 1);
    }
  }
  candidates_.clear();
}

void PointBlock::fire(std::uint16_t target, Time now, double growth, std::vector<Spike>& spikes) {
  const std::uint32_t terminals = cable_.terminals();
  const std::uint32_t cell = target / terminals;
  double levels_mv = soma_.reset_mv;
  for (std::uint32_t terminal = cell * terminals; terminal < (cell + 1) * terminals; ++terminal) {
    if (terminal != target) {
      levels_mv += level(cells_.first + cell, terminal - cell * terminals, now);
      if (!soma_.shared_refractory) continue;
    }
    held_[terminal] = terminal == target ? -infinity : levels_[terminal];
    levels_[terminal] = -infinity;
    const Timer release{now + soma_.refractory, Timer::Kind::release, static_cast<std::uint16_t>(terminal)};
    if (soma_.refractory == 0) {
      handle(release, growth);
    } else {
      timers_.push(release);
    }
  }
  spikes.push_back(spike_of(cell, now, {static_cast<int>(target - cell * terminals)}, levels_mv));
  check_pending(spikes.size(), now);
}

void PointBlock::predict_crossing(std::uint16_t target, Time earliest) {
  // A stored level is the offset that the terminal would have had at the start of the epoch.
  const Time time =
      std::max(earliest, epoch_start(slice_) + soma_.time_to_threshold(levels_[target], steady_mv_));
  if (time >> SliceGrowth::slice_bits == slice_) timers_.push({time, Timer::Kind::crossing, target});
}

double PointBlock::level(std::uint32_t cell, Node node, Time time) const {
  const std::size_t target = (cell - cells_.first) * cable_.nodes() + node;
  double stored = levels_[target] == -infinity ? held_[target] : levels_[target];
  if (stored == -infinity) return soma_.reset_mv;
  // The block's own epoch depends on its other cells, and must not show in the rounding.
  const Time slice = time >> SliceGrowth::slice_bits;
  carry_to(slice, {&stored, 1});
  return steady_mv_ + stored * decay(time - epoch_start(slice), soma_.tau);
}

void PointBlock::archive(Archive& state) {
  CellBlock::archive(state);
  state(now_, slice_, scale_, threshold_, slice_alert_, levels_, held_, bundles_, timers_);
}

}  // namespace ramulus
