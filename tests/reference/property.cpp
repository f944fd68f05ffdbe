#include "tests/reference/property.hpp"

#include <rapidcheck.h>

#include <cstdlib>

namespace ramulus::test {

std::string counterexample(int cases, const std::function<std::string()>& property) {
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  if (std::getenv("RC_PARAMS") == nullptr) {
    parameters.seed = 1;
    parameters.maxSuccess = cases;
  }
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&] {
        if (const std::string fault = property(); !fault.empty()) RC_FAIL(fault);
      },
      rc::detail::TestMetadata{}, parameters);
  if (result.is<rc::detail::SuccessResult>()) return "";
  const auto& failure = result.get<rc::detail::FailureResult>();
  return "case " + std::to_string(failure.numSuccess + 1) + " of seed " + std::to_string(parameters.seed) +
         ": " + failure.description;
}

int pick(int low, int high) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1)); }

}  // namespace ramulus::test
