#include "sim/poisson.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <map>

using namespace ramulus;

namespace {

using Events = std::vector<std::pair<Time, std::uint32_t>>;

PoissonProcess process_of(double rate_hz, std::uint32_t slots, Time start = 0, Time stop = never) {
  return {Random(5, "drive"), 0, slots, rate_hz, start, stop};
}

PoissonStream stream_of(const PoissonProcess& process) {
  PoissonStream stream;
  stream.add(process, 0, process.slots);
  return stream;
}

Events take(PoissonStream& stream, Time until) {
  Events events;
  for (; stream.next(until) < until; stream.pop()) events.emplace_back(*stream.times(), *stream.slots());
  return events;
}

Events events_of(const PoissonProcess& process, Time until) {
  PoissonStream stream = stream_of(process);
  return take(stream, until);
}

/// The coefficient of variation of the intervals within slots.
double interval_cv(const Events& events, std::uint32_t slots) {
  std::vector<Time> last(slots);
  double sum = 0;
  double squares = 0;
  for (const auto& [time, slot] : events) {
    const auto interval = static_cast<double>(time - std::exchange(last[slot], time));
    sum += interval;
    squares += interval * interval;
  }
  return std::sqrt(squares * static_cast<double>(events.size()) / (sum * sum) - 1);
}

}  // namespace

TEST_CASE("Poisson events have their rate, intervals and slots, from very low rates to very high ones") {
  struct Case {
    double rate_hz;
    std::uint32_t slots;
    double events;
  };
  for (const Case& tried : {Case{0.02, 1, 1e3}, Case{1, 1, 2e4}, Case{13.5, 30, 1e5}, Case{20'000, 100, 2e5},
                            Case{5e6, 1000, 2e5}, Case{100, 4096, 1e6}}) {
    CAPTURE(tried.rate_hz);
    const double each = tried.events / tried.slots;
    const Events events =
        events_of(process_of(tried.rate_hz, tried.slots), from_ms(1000 * each / tried.rate_hz));
    CHECK(std::ranges::is_sorted(events, {}, &Events::value_type::first));
    CHECK(std::abs(static_cast<double>(events.size()) - tried.events) < 4 * std::sqrt(tried.events));
    CHECK(std::abs(interval_cv(events, tried.slots) - 1) < 4 / std::sqrt(tried.events) + 1 / each);

    std::vector<double> counts(tried.slots);
    for (const auto& [time, slot] : events) ++counts.at(slot);
    const double share = static_cast<double>(events.size()) / tried.slots;
    const double freedom = tried.slots - 1;
    double chi_squared = 0;
    for (const double count : counts) chi_squared += (count - share) * (count - share) / share;
    CHECK(std::abs(chi_squared - freedom) <= 4 * std::sqrt(2 * freedom));
  }
}

TEST_CASE("a start and a stop cut a Poisson train, and move none of its events") {
  const Events whole = events_of(process_of(1000, 10), second);
  for (const auto& span : {std::pair(whole[10].first, whole[20].first),
                           {whole[3000].first, whole[8000].first},
                           {whole[50].first, whole[50].first}}) {
    Events cut = whole;
    std::erase_if(cut,
                  [&](const auto& event) { return event.first < span.first || event.first >= span.second; });
    PoissonStream stream = stream_of(process_of(1000, 10, span.first, span.second));
    CHECK(take(stream, never) == cut);
    CHECK(stream.earliest() == never);
  }
  CHECK(events_of(process_of(0, 10), never).empty());
}

TEST_CASE("a Poisson stream merges the chosen slots of its processes") {
  const PoissonProcess fast = process_of(5000, 10, 0, 300 * millisecond);
  const PoissonProcess slow = process_of(40, 2, 100 * millisecond);
  std::multimap<Time, std::uint32_t> expected;
  for (const auto& [time, slot] : events_of(fast, 3 * second)) {
    if (slot >= 4 && slot < 7) expected.emplace(time, slot - 4);
  }
  for (const auto& [time, slot] : events_of(slow, 3 * second)) expected.emplace(time, slot + 3);

  PoissonStream stream;
  stream.add(fast, 4, 3);
  stream.add(slow, 0, 2);
  CHECK(expected.size() > 4000);
  CHECK(take(stream, 3 * second) == Events(expected.begin(), expected.end()));
}

TEST_CASE("a Poisson stream that skips to a time goes on as one that was read up to it") {
  PoissonStream stream = stream_of(process_of(1000, 10));
  take(stream, 345 * millisecond);
  PoissonStream resumed = stream_of(process_of(1000, 10));
  resumed.skip_to(345 * millisecond);
  const Events rest = take(stream, second);
  CHECK(rest.size() > 6000);
  CHECK(take(resumed, second) == rest);
}
