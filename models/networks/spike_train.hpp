#pragma once

#include <vector>

#include "sim/time.hpp"

namespace ramulus {

/// Spikes at listed times or, if `rate_hz` is positive, regularly from `start` to before `stop`.
struct SpikeTrain {
  std::vector<Time> listed;  ///< Ascending.
  double rate_hz = 0;
  Time start = 0;
  Time stop = never;

  /// `never` after the last.
  [[nodiscard]] Time time_of(std::size_t spike) const {
    if (rate_hz == 0) return spike < listed.size() ? listed[spike] : never;
    const Time time = start + from_ms(static_cast<double>(spike) * 1000 / rate_hz);
    return time < stop ? time : never;
  }
};

}  // namespace ramulus
