#include <algorithm>

#include "models/networks/tree_block.hpp"

namespace ramulus {

void TreeBlock::step_current(Time time, std::uint32_t cell, double picoamperes) {
  const auto terminal = static_cast<Node>(cable_.terminals() - 1);
  pulses_.push({time, static_cast<std::uint16_t>(cell - cells_.first), terminal, terminal,
                Pulse::Kind::current, no_contact, soma_.level_under(picoamperes)});
}

double TreeBlock::steady_mv(std::uint16_t cell, Node terminal) const {
  if (terminal + 1 != cable_.terminals()) return 0;
  return soma_.level_under(soma_.current_pa) + pipette_mv_[cell];
}

double TreeBlock::terminal_level(std::uint16_t cell, Node terminal, Time time) const {
  const NodeState& state = nodes_[index(cell, terminal)];
  if (time <= state.updated) return state.level_mv;
  const double steady = steady_mv(cell, terminal);
  return steady + (state.level_mv - steady) * (*cable_.stage(terminal).leak)(time - state.updated);
}

// Handles all that reaches a cell's terminals at one instant. Its segments have had their turn.
[[gnu::flatten]] void TreeBlock::reach_soma(const Pulse& first, std::vector<Spike>& spikes) {
  at_soma_.clear();
  for (Pulse pulse = first;; pulse = pulses_.pop()) {
    const bool dropped =
        pulse.kind == Pulse::Kind::spike && pulse.time < nodes_[index(pulse.cell, pulse.node)].closed_until;
    if (!dropped && admit(pulse)) at_soma_.push_back(pulse);
    if (!next_is_with(first)) break;
  }

  std::optional<Claim> winner;
  for (auto begin = at_soma_.begin(), end = begin; begin != at_soma_.end(); begin = end) {
    while (end != at_soma_.end() && end->node == begin->node) ++end;
    const auto claim = reach_terminal({begin, end});
    // The lowest terminal comes last, and wins a tie.
    if (claim && (!winner || claim->level_mv >= winner->level_mv - tolerance_mv)) winner = claim;
  }

  if (winner) fire(first, *winner, spikes);
  for (const Pulse& pulse : at_soma_) {
    if (!winner && pulse.kind < Pulse::Kind::current) learning_.arrive(pulse);
  }
  if (!watched_.empty()) note_terminals(first);
  if (can_cross_unaided_) predict_crossings(first.cell, first.time);
}

std::optional<TreeBlock::Claim> TreeBlock::reach_terminal(std::span<const Pulse> pulses) {
  const Pulse& first = pulses.front();
  const Time now = first.time;
  NodeState& state = nodes_[index(first.cell, first.node)];
  const double before = terminal_level(first.cell, first.node, now);
  Sum sum;
  bool current_changed = false;
  bool crossing_due = false;
  for (const Pulse& pulse : pulses) {
    if (pulse.kind == Pulse::Kind::current) {
      pipette_mv_[first.cell] += pulse.mv;
      current_changed = true;
    } else if (pulse.kind == Pulse::Kind::crossing) {
      crossing_due = crossing_of(first.cell, first.node) == now;
    } else if (now >= state.closed_until) {
      sum.add(pulse);
    }
  }
  if (sum.empty() && !current_changed && !crossing_due) return std::nullopt;

  const double after = before + sum.mv;
  if (!std::isfinite(after)) report_divergence(first);
  state.level_mv = after;
  state.updated = std::max(state.updated, now);
  if (after < cable_.stage(first.node).threshold_mv || (sum.empty() && !crossing_due)) return std::nullopt;
  if (sum.has_spike || initiates(first, soma_.tiring)) {
    return Claim{first.node, sum.empty() ? first.node : sum.origin, after};
  }
  // A current that went on holding the level at the threshold would try again at every tick.
  state.level_mv = crossing_due ? soma_.reset_mv : before;
  return std::nullopt;
}

void TreeBlock::fire(const Pulse& instant, const Claim& claim, std::vector<Spike>& spikes) {
  const Time free_at = instant.time + soma_.refractory;
  NodeState& fired = nodes_[index(instant.cell, claim.terminal)];
  fired.level_mv = soma_.reset_mv;
  fired.updated = fired.closed_until = free_at;
  double levels_mv = 0;
  for (Node terminal = 0; terminal < cable_.terminals(); ++terminal) {
    levels_mv += terminal_level(instant.cell, terminal, instant.time);
    if (soma_.shared_refractory) nodes_[index(instant.cell, terminal)].closed_until = free_at;
  }
  spikes.push_back(
      spike_of(instant.cell, instant.time, {claim.terminal, cable_.segment_of(claim.origin)}, levels_mv));
  check_pending(spikes.size(), instant.time);
  learning_.spike(instant.time, instant.cell, claim.origin);
}

// Only the last terminal has a current, but all rest above a negative threshold.
void TreeBlock::predict_crossings(std::uint16_t cell, Time now) {
  for (Node terminal = soma_.threshold_mv < 0 ? 0 : cable_.terminals() - 1; terminal < cable_.terminals();
       ++terminal) {
    predict_crossing(cell, terminal, now);
  }
}

// An earlier prediction stays in the queue, and is ignored when its time comes.
void TreeBlock::predict_crossing(std::uint16_t cell, Node terminal, Time now) {
  const double steady = steady_mv(cell, terminal);
  Time time = never;
  if (steady > soma_.threshold_mv) {
    const NodeState& state = nodes_[index(cell, terminal)];
    time = std::max({now + 1, state.closed_until,
                     state.updated + soma_.time_to_threshold(state.level_mv - steady, steady)});
    if (time != crossing_of(cell, terminal)) {
      check_growth(pulses_, 1, now);
      pulses_.push({time, cell, terminal, terminal, Pulse::Kind::crossing});
    }
  }
  crossing_of(cell, terminal) = time;
}

void TreeBlock::note_terminals(const Pulse& instant) {
  for (Node terminal = 0; terminal < cable_.terminals(); ++terminal) {
    const NodeState& state = nodes_[index(instant.cell, terminal)];
    const bool reached = std::ranges::find(at_soma_, terminal, &Pulse::node) != at_soma_.end();
    if (reached && state.updated >= instant.time) {
      note(instant.time, instant.cell, terminal, Quantity::level, state.level_mv);
    }
  }
}

}  // namespace ramulus
