#include "sim/denormals.hpp"

#include <doctest/doctest.h>

#include <limits>

using namespace ramulus;

TEST_CASE("tiny results and operands are zero while denormals are off, and only then") {
  // Volatile, so that the compiler neither works these out nor moves them past the change of mode.
  volatile float smallest_normal = std::numeric_limits<float>::min();
  volatile float tiny = smallest_normal / 4;
  volatile float result = 1;
  volatile float from_operand = 1;
  {
    const NoDenormals guard;
    result = smallest_normal / 4;
    from_operand = tiny * 8;
  }
  CHECK(static_cast<float>(result) == 0);
  CHECK(static_cast<float>(from_operand) == 0);
  result = tiny * 8;
  CHECK(static_cast<float>(result) == 2 * std::numeric_limits<float>::min());
}
