#include "sim/event_queue.hpp"

#include <doctest/doctest.h>

#include <set>

#include "sim/random.hpp"
#include "tests/reference/property.hpp"

using namespace ramulus;
using namespace ramulus::test;

namespace {

struct Event {
  Time time = 0;
  std::uint64_t payload = 0;

  auto operator<=>(const Event&) const = default;
};

/// Does the same to a queue and to a sorted multiset.
class Twins {
 public:
  explicit Twins(Time horizon) : queue_(horizon) {}

  /// Bursts reach from many events at one instant to a few far beyond the ring.
  void push_burst() {
    RandomStream draws(Random(pick(0, 1000), "events"));
    const Time start = now_ + one_of<Time>({0, 1, 700, 90'000, 50 * second});
    const std::uint32_t spread = one_of({1U, 10U, 1000U, 1'000'000U});
    for (int left = one_of({1, 5, 40, 300}); left > 0; --left) {
      const Event event = {start + draws.below(spread), draws.below(50)};
      queue_.push(event);
      sorted_.insert(event);
    }
  }

  bool pop_alike(Time span, int most) {
    const Time limit = std::min(now_ + span, never);
    for (; most > 0; --most) {
      const Time first = sorted_.empty() ? never : sorted_.begin()->time;
      if (queue_.earliest() > first || (sorted_.empty() && queue_.earliest() != never)) return false;
      if (queue_.next(limit) != std::min(first, limit)) return false;
      if (first >= limit) break;
      const Event expected = sorted_.extract(sorted_.begin()).value();
      if (queue_.top() != expected || queue_.pop() != expected) return false;
      now_ = first;
    }
    return queue_.size() == sorted_.size();
  }

  /// Lists the events, and perhaps goes on with a queue that is filled from the list.
  void save(bool load, Time horizon) {
    const std::vector<Event> events = queue_.events();
    if (!load) return;
    queue_.clear();
    if (horizon > 100) queue_ = EventQueue<Event>(horizon);
    for (const Event& event : events) queue_.push(event);
  }

 private:
  EventQueue<Event> queue_;
  std::multiset<Event> sorted_;
  Time now_ = 0;
};

Time random_horizon() { return one_of<Time>({0, 100, 100'000, 2 * second}); }

}  // namespace

TEST_CASE("an event queue behaves as a sorted multiset") {
  const std::string fault = counterexample(300, []() -> std::string {
    Twins twins(random_horizon());
    for (int round = pick(1, 30); round > 0; --round) {
      if (!one_in(4)) twins.push_burst();
      if (one_in(10)) twins.save(one_in(2), random_horizon());
      if (!twins.pop_alike(one_of<Time>({0, 1, 500, 200'000, never}), one_of({1, 20, 1000}))) {
        return "they differ with " + std::to_string(round) + " rounds left";
      }
    }
    return twins.pop_alike(never, 100'000) ? "" : "they differ at the end";
  });
  CHECK_MESSAGE(fault.empty(), fault);
}
