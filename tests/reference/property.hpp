#pragma once

#include <functional>
#include <initializer_list>
#include <string>

// RapidCheck behind a few functions, since its headers are slow to compile and to lint.

namespace ramulus::test {

/// Tries a property on seeded random cases. It returns what is wrong, or an empty text if nothing is.
/// Gives the same for the smallest failing case. For a longer search, set `RC_PARAMS="max_success=100000"`.
[[nodiscard]] std::string counterexample(int cases, const std::function<std::string()>& property);

// The choices below work only inside a property. They shrink toward the first option.

/// From `low` to `high`, both included.
int pick(int low, int high);

template <class T>
T one_of(std::initializer_list<T> options) {
  return options.begin()[pick(0, static_cast<int>(options.size()) - 1)];
}

inline bool one_in(int count) { return pick(1, count) == count; }

}  // namespace ramulus::test
