#include "sim/random.hpp"

#include <doctest/doctest.h>

#include <cmath>

using namespace ramulus;

TEST_CASE("a draw depends on the seed, the purpose and both counters, and on nothing else") {
  const double draw = Random(1, "a").uniform(2, 3);
  CHECK(draw == Random(1, "a").uniform(2, 3));
  CHECK(draw != Random(2, "a").uniform(2, 3));
  CHECK(draw != Random(1, "b").uniform(2, 3));
  CHECK(draw != Random(1, "a").split("").uniform(2, 3));
  CHECK(draw != Random(1, "a").uniform(3, 3));
  CHECK(draw != Random(1, "a").uniform(2, 3 + (1ULL << 32)));
}

// The values are those of release 0.1, which drew them with the Random123 library.
TEST_CASE("draws are Threefry's, on every machine") {
  const Random random(1, "a");
  CHECK(random.uniform(2, 3) == 0x1.25271cb8655cap-2);
  Random::Page page;
  random.fill(page, 1ULL << 40, 3);
  CHECK(page.front() == 1489852355U);
  CHECK(page.back() == 1552239582U);
}

TEST_CASE("streams have the moments of their distributions") {
  RandomStream stream(Random(7, "moments"));
  constexpr int draws = 200'000;
  double uniform_sum = 0;
  double normal_squares = 0;
  for (int i = 0; i < draws; ++i) {
    uniform_sum += stream.uniform();
    normal_squares += std::pow(stream.normal(), 2);
  }
  CHECK(std::abs(uniform_sum / draws - 0.5) < 4 * std::sqrt(1.0 / 12 / draws));
  CHECK(std::abs(normal_squares / draws - 1) < 4 * std::sqrt(2.0 / draws));
}
