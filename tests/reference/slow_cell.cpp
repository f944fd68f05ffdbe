#include "tests/reference/slow_cell.hpp"

#include <algorithm>
#include <tuple>

namespace ramulus::test {
namespace {

using Kind = Part::Kind;

bool reaches(double level_mv, double threshold_mv) { return level_mv >= threshold_mv - 1e-9; }

bool is_spike(const Part& part) { return part.kind == Kind::spike; }

/// The parts as one graded pulse, which follows the largest. There must be some.
Part sum_of(const std::vector<Part>& parts) {
  Part sum = *std::ranges::max_element(parts, {}, [](const Part& part) { return std::abs(part.mv); });
  sum.kind = Kind::graded;
  sum.mv = 0;
  for (const Part& part : parts) sum.mv += part.mv;
  return sum;
}

double output_of(const Amplifier& amplifier, double level) {
  if (const auto* quadratic = std::get_if<QuadraticAmplifier>(&amplifier)) {
    return level + quadratic->c * level * level;
  }
  if (const auto* sigmoid = std::get_if<SigmoidAmplifier>(&amplifier)) {
    return sigmoid->height / (1 + std::exp(sigmoid->slope * (sigmoid->midpoint - level)));
  }
  if (const auto* mixed = std::get_if<MixedAmplifier>(&amplifier)) {
    return level > 0 ? level * (mixed->linear + mixed->rectifying + mixed->saturating / (1 + level))
                     : level * (mixed->linear + mixed->saturating / (1 - level));
  }
  const auto& [input, output] = std::get<TableAmplifier>(amplifier);
  if (level <= input.front()) return output.front();
  for (std::size_t i = 1; i < input.size(); ++i) {
    if (level >= input[i]) continue;
    return output[i - 1] + (output[i] - output[i - 1]) * (level - input[i - 1]) / (input[i] - input[i - 1]);
  }
  return output.back();
}

}  // namespace

SlowCell::SlowCell(const CellType& cell_type, const Dice& dice, std::uint32_t index, Post post)
    : type(cell_type),
      learning(type),
      dice_(dice),
      index_(index),
      post_(std::move(post)),
      segments_(type.segments.size()),
      terminals_(type.terminals()) {
  for (int id = 0; id < type.tree_terminals(); ++id)
    terminals_[id].level_mv = dice.initial_mv(type.soma, index, id);
  if (type.soma.kind == Soma::Kind::summing) {
    terminals_[0].steady_mv = type.soma.current_pa * type.soma.resistance_mohm / 1000;
  }
  predict_crossings(0);
}

double SlowCell::segment_level(int id, Time now) const {
  return segments_[id].level_mv * left_after(now - segments_[id].level_since, type.segments[id].tau);
}

double SlowCell::terminal_level(int id, Time now) const {
  const Unit& terminal = terminals_[id];
  if (now <= terminal.level_since) return terminal.level_mv;
  return terminal.steady_mv +
         (terminal.level_mv - terminal.steady_mv) * left_after(now - terminal.level_since, type.soma.tau);
}

void SlowCell::travel(Time time, Place from, Part part) const {
  const SegmentParameters& segment = type.segments[from.segment];
  const double length_um = length_of(type, from.segment);
  const double delay_ms = segment.delay_ms.value_or(length_um / segment.speed_um_per_ms);
  part.mv *= segment.transfer ? std::pow(*segment.transfer, from.position)
                              : std::exp(-from.position * length_um / segment.length_constant_um);
  post_(time + from_ms(from.position * delay_ms), from.segment, part);
}

// Also puts the parts in the order that settles ties between them.
void SlowCell::meet_contacts(Time now, std::vector<Part>& parts) {
  std::ranges::sort(parts, {}, [](const Part& part) {
    return std::tuple(part.origin, part.kind, static_cast<unsigned>(part.contact), part.mv);
  });
  for (Part& part : parts) {
    if (part.kind != Kind::synapse && part.kind != Kind::electrode) continue;
    part.mv *= learning.contact_gain(part.contact);
    learning.enter(now, part.contact);
  }
}

void SlowCell::visit_segment(Time now, int id, std::vector<Part> parts) {
  const SegmentParameters& parameters = type.segments[id];
  Unit& segment = segments_[id];
  meet_contacts(now, parts);
  const bool refractory = now < segment.free_at;
  if (refractory) std::erase_if(parts, is_spike);
  if (parts.empty()) return;

  Part pulse = sum_of(parts);
  const auto is_rounded = [](const Part& part) { return std::fmod(part.mv, 0x1p-10) != 0; };
  hangs_on_rounding |=
      std::abs(pulse.mv) < 1e-12 && parts.size() > 2 && std::ranges::any_of(parts, is_rounded);
  pulse.mv *= learning.segment_gain(id);
  if (refractory) return send_on(now, id, pulse);

  const double before = segment_level(id, now);
  const double after = before + pulse.mv;
  segment.level_since = now;
  if (!reaches(after, parameters.threshold_mv)) {
    segment.level_mv = after;
    if (!std::holds_alternative<LinearAmplifier>(parameters.amplifier)) {
      pulse.mv = output_of(parameters.amplifier, after) - output_of(parameters.amplifier, before);
    }
    if (std::holds_alternative<SigmoidAmplifier>(parameters.amplifier) && after != before) {
      hangs_on_rounding |= std::abs(pulse.mv) < 1e-12;
    }
    return send_on(now, id, pulse);
  }

  Time latency = 0;
  if (std::ranges::none_of(parts, is_spike)) {
    if (fails(segment, parameters.tiring, id, now)) {
      segment.level_mv = before;
      return;
    }
    segment.stretch_ms *= left_after(now - segment.last_initiation, parameters.tiring.recovery);
    latency = from_ms(segment.stretch_ms);
    segment.stretch_ms += parameters.tiring.stretch_ms;
    segment.last_initiation = now;
  }
  segment.level_mv = 0;
  segment.free_at = now + parameters.refractory;
  send_on(now + latency, id, {Kind::spike, parameters.spike_mv, pulse.origin, pulse.contact});
}

void SlowCell::send_on(Time time, int id, Part part) {
  if (part.mv == 0) return;
  time = segments_[id].last_departure = std::max(time, segments_[id].last_departure);
  const Segment& shape = type.morphology->segments[id];
  if (shape.parent != no_parent) return travel(time, {shape.parent, 1}, part);
  part.terminal = type.soma.kind == Soma::Kind::summing ? 0 : shape.tree;
  post_(time, none, part);
}

bool SlowCell::fails(Unit& unit, const Tiring& tiring, int dice_unit, Time now) const {
  const double critical_khz = dice_.critical_hz(tiring, index_, dice_unit) / 1000;
  if (critical_khz == 0) return false;
  const double rested_ms = 4 / critical_khz;
  if (unit.last_crossing) {
    const double gap_ms = to_ms(now - *unit.last_crossing);
    const double excess_ms = std::max(0.0, gap_ms - rested_ms);
    unit.mean_gap_ms += (rested_ms - unit.mean_gap_ms) * (1 - std::exp(-excess_ms / to_ms(tiring.recovery)));
    unit.mean_gap_ms += tiring.averaging * (std::min(gap_ms, rested_ms) - unit.mean_gap_ms);
  } else {
    unit.mean_gap_ms = rested_ms;
  }
  unit.last_crossing = now;
  return !dice_.fires(unit.mean_gap_ms * critical_khz, index_, dice_unit, now);
}

std::optional<Route> SlowCell::visit_soma(Time now, std::vector<Part> parts) {
  meet_contacts(now, parts);
  for (const Part& part : parts) {
    if (part.kind != Kind::current) continue;
    set_terminal(part.terminal, now, terminal_level(part.terminal, now));
    terminals_[part.terminal].steady_mv += part.mv;
  }
  std::erase_if(parts, [&](const Part& part) {
    return part.kind == Kind::current || (is_spike(part) && now < terminals_[part.terminal].free_at);
  });

  std::optional<Route> winner;
  for (int id = 0; id < type.terminals(); ++id) {
    std::vector<Part> own = parts;
    std::erase_if(own, [&](const Part& part) { return part.terminal != id; });
    const std::optional<Route> route = charge_terminal(now, id, own);
    if (route && (!winner || terminal_level(id, now) > terminal_level(winner->terminal, now) + 1e-9)) {
      winner = route;
    }
  }

  if (winner) {
    const Time free_at = now + type.soma.refractory;
    set_terminal(winner->terminal, free_at, type.soma.reset_mv);
    for (int id = 0; id < type.terminals(); ++id) {
      if (type.soma.shared_refractory || id == winner->terminal) terminals_[id].free_at = free_at;
    }
    learning.spike(now, winner->origin);
  } else {
    for (const Part& part : parts) learning.arrive(now, part.origin, part.contact);
  }
  predict_crossings(now + 1);
  return winner;
}

/// Gives a route if the terminal would fire.
std::optional<Route> SlowCell::charge_terminal(Time now, int id, const std::vector<Part>& parts) {
  Unit& terminal = terminals_[id];
  if (now < terminal.free_at || (parts.empty() && terminal.crossing != now)) return {};
  const Part pulse = parts.empty() ? Part{} : sum_of(parts);
  const double before = terminal_level(id, now);
  set_terminal(id, now, before + pulse.mv);
  if (!reaches(terminal.level_mv, type.soma.threshold_mv)) return {};
  if (std::ranges::none_of(parts, is_spike) && fails(terminal, type.soma.tiring, -1 - id, now)) {
    terminal.level_mv = terminal.crossing == now ? type.soma.reset_mv : before;
    return {};
  }
  return Route{id, pulse.origin};
}

void SlowCell::set_terminal(int id, Time now, double level_mv) {
  terminals_[id].level_mv = level_mv;
  terminals_[id].level_since = std::max(now, terminals_[id].level_since);
}

void SlowCell::predict_crossings(Time earliest) {
  const double threshold_mv = type.soma.threshold_mv;
  for (Unit& terminal : terminals_) {
    terminal.crossing = never;
    if (terminal.steady_mv <= threshold_mv) continue;
    terminal.crossing = std::max(earliest, terminal.free_at);
    if (terminal.level_mv < threshold_mv) {
      const double taus =
          std::log((terminal.steady_mv - terminal.level_mv) / (terminal.steady_mv - threshold_mv));
      const auto ticks = static_cast<Time>(std::ceil(taus * static_cast<double>(type.soma.tau)));
      terminal.crossing = std::max(terminal.crossing, terminal.level_since + ticks);
    }
    post_(terminal.crossing, none, std::nullopt);
  }
}

}  // namespace ramulus::test
