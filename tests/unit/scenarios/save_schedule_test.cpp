#include "scenarios/run/save_schedule.hpp"

#include <doctest/doctest.h>

using namespace ramulus;

TEST_CASE("saves take at most a hundredth of a run, and quick ones come every five minutes") {
  using Seconds = SaveSchedule::Seconds;
  for (const double cost : {0.01, 1.0, 60.0}) {
    SaveSchedule schedule(std::nullopt, Seconds(0));
    double spent = 0;
    double last = 0;
    double longest_gap = 0;
    constexpr double day = 86'400;
    for (double now = 0; now < day; ++now) {
      if (!schedule.is_due(Seconds(now))) continue;
      longest_gap = std::max(longest_gap, now - last);
      spent += cost;
      last = now += cost;
      schedule.rest_after(Seconds(cost), Seconds(now));
    }
    CHECK(spent > 0);
    CHECK(spent <= day / 100 + cost);
    CHECK(longest_gap <= std::max(300.0, 100 * cost) + 1);
  }
}
