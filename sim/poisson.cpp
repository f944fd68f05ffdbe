#include "sim/poisson.hpp"

#include <algorithm>
#include <bit>

#include "sim/vector_dispatch.hpp"

// Highway compiles the part between its namespace macros once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/poisson.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// Needs highway.h first.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace ramulus::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t events_per_page = std::tuple_size_v<Random::Page>;
constexpr int span_bits = 30;  // Within a span, time is counted in 2^30 parts, whatever its length.

// Turns a page of random words into events after `position`, and returns the last one's position.
std::int64_t draw_page(const std::uint32_t* HWY_RESTRICT words, float mean_gap, std::uint32_t slots,
                       Time start, int parts_per_tick_bits, std::int64_t position, Time* HWY_RESTRICT time,
                       std::uint32_t* HWY_RESTRICT slot) {
  const hn::ScalableTag<float> floats;
  const hn::RebindToSigned<decltype(floats)> integers;
  // One word makes an event. Times the number of slots, its whole part is the slot, and its fraction is a
  // uniform in steps of that number. Another event's slot fills those steps evenly.
  for (std::size_t i = 0; i < events_per_page; ++i) slot[i] = (std::uint64_t{words[i]} * slots) >> 32;
  // Short loops, since the processor overlaps the rounds of a short one better.
  HWY_ALIGN std::array<float, events_per_page> logs;
  for (std::size_t i = 0; i < events_per_page; ++i) {
    const std::uint32_t uniform = words[i] * slots + slot[events_per_page - 1 - i];
    logs[i] = static_cast<float>(static_cast<std::int32_t>(uniform >> 1)) * 0x1p-31F + 0x1p-32F;
  }
  for (std::size_t i = 0; i < events_per_page; i += hn::Lanes(floats)) {
    hn::Store(hn::Log(floats, hn::Load(floats, &logs[i])), floats, &logs[i]);
  }
  HWY_ALIGN std::array<std::int32_t, events_per_page> gaps;
  for (std::size_t i = 0; i < events_per_page; i += hn::Lanes(floats)) {
    const auto gap = hn::Mul(hn::Load(floats, &logs[i]), hn::Set(floats, -mean_gap));
    hn::Store(hn::NearestInt(hn::Min(gap, hn::Set(floats, 1 << span_bits))), integers, &gaps[i]);
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < events_per_page; ++i) {
    position += gaps[i];
    time[i] = start + (position >> parts_per_tick_bits);
  }
  return position;
}

}  // namespace ramulus::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ramulus {

using HWY_NAMESPACE::events_per_page;
using HWY_NAMESPACE::span_bits;

Time PoissonProcess::span() const {
  constexpr double events_per_span = 2048;  // Few draws are wasted, and the rest stay in the cache.
  const double ticks = std::clamp(events_per_span * second / (rate_hz * slots), 1.0, 0x1p30);
  return static_cast<Time>(std::bit_floor(static_cast<std::uint64_t>(ticks)));
}

Time PoissonProcess::draw(Time time, Arrivals& arrivals) const {
  const Time length = span();
  const Time begin = time - time % length;
  const int parts_per_tick_bits = span_bits - std::countr_zero(static_cast<std::uint64_t>(length));
  const double mean_gap = std::ldexp(second / (rate_hz * slots), parts_per_tick_bits);
  const Random of_span = random.split(begin);

  Random::Page words;
  std::size_t count = 0;
  for (std::int64_t position = 0; position >> span_bits == 0; count += events_per_page) {
    arrivals.reserve(count + events_per_page);
    of_span.fill(words, subject, count / events_per_page);
    position = RAMULUS_VECTORISED(draw_page)(words.data(), static_cast<float>(std::min(mean_gap, 1e30)),
                                             slots, begin, parts_per_tick_bits, position,
                                             &arrivals.time[count], &arrivals.slot[count]);
  }
  const auto before = [&](Time limit) {
    return std::lower_bound(arrivals.time.data(), &arrivals.time[count], limit) - arrivals.time.data();
  };
  arrivals.size = before(std::min(begin + length, stop));
  if (start > begin) {
    const std::ptrdiff_t early = before(std::min(start, stop));
    std::shift_left(arrivals.time.begin(), arrivals.time.end(), early);
    std::shift_left(arrivals.slot.begin(), arrivals.slot.end(), early);
    arrivals.size -= early;
  }
  return begin + length;
}

void PoissonStream::add(const PoissonProcess& process, std::uint32_t first, std::uint32_t count) {
  const std::uint32_t offset = parts_.empty() ? 0 : parts_.back().offset + parts_.back().count;
  const Time start = process.rate_hz > 0 ? process.start : never;
  parts_.push_back({process, first, count, offset, {}, 0, start});
  arrivals_.time[0] = std::min(arrivals_.time[0], start);
}

void PoissonStream::refill() {
  const Time from = drawn_until();
  Time until = never;
  for (Part& part : parts_) {
    if (part.drawn_until == from) {
      part.cursor = part.drawn.size = 0;
      part.drawn_until = from < part.process.stop ? part.process.draw(from, part.drawn) : never;
    }
    until = std::min(until, part.drawn_until);
  }
  arrivals_.size = cursor_ = 0;
  if (parts_.size() == 1 && parts_[0].count == parts_[0].process.slots) {
    std::swap(arrivals_, parts_[0].drawn);
  } else {
    for (Part& part : parts_) merge(part, until);
  }
  arrivals_.time[arrivals_.size] = until;
}

// Moves the part's events before `until` into the stream.
void PoissonStream::merge(Part& part, Time until) {
  const Time* added = part.drawn.time.data();
  const std::size_t end = std::lower_bound(added + part.cursor, added + part.drawn.size, until) - added;
  merged_.reserve(arrivals_.size + end - part.cursor);
  arrivals_.time[arrivals_.size] = never;
  std::size_t size = 0;
  std::size_t old = 0;
  // Without branches, since which stream is next cannot be predicted.
  for (std::size_t next = part.cursor; next < end;) {
    const bool keeps_old = arrivals_.time[old] <= added[next];
    const std::uint32_t slot = part.drawn.slot[next] - part.first;
    merged_.time[size] = std::min(arrivals_.time[old], added[next]);
    merged_.slot[size] = std::array{part.offset + slot, arrivals_.slot[old]}[static_cast<int>(keeps_old)];
    size += static_cast<int>(keeps_old) | static_cast<int>(slot < part.count);
    old += static_cast<int>(keeps_old);
    next += static_cast<int>(!keeps_old);
  }
  for (; old < arrivals_.size; ++old, ++size) {
    merged_.time[size] = arrivals_.time[old];
    merged_.slot[size] = arrivals_.slot[old];
  }
  part.cursor = end;
  merged_.size = size;
  std::swap(arrivals_, merged_);
}

// A span's draws do not depend on where in it the process starts.
void PoissonStream::skip_to(Time time) {
  for (Part& part : parts_) {
    part.process.start = std::max(part.process.start, time);
    part.drawn_until = std::max(part.drawn_until, time);
  }
  arrivals_.time[0] = std::max(arrivals_.time[0], time);
}

}  // namespace ramulus
#endif
