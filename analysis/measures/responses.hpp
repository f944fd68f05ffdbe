#pragma once

#include "analysis/measures/arrays.hpp"

// Measures of pulses and their responses. A latency is `absent` for a pulse that failed.

namespace ramulus::measures {

/// For each pulse, the time to the first spike within `window_ms` of its onset and before the next pulse.
/// The onsets must be in order.
std::vector<double> latency_series(Numbers onsets_ms, Numbers spikes_ms, double window_ms);

/// A row for each amplitude, from the weakest.
struct ResponseCurve {
  std::vector<double> amplitude;
  std::vector<std::int64_t> pulses;
  std::vector<std::int64_t> responses;
  std::vector<double> probability;
  std::vector<double> latency_ms;  ///< The mean over the responses.
};

ResponseCurve response_curve(Numbers amplitudes, Numbers latencies_ms);

/// At what rate a regular train of pulses gets responses.
constexpr double response_rate_hz(double frequency_hz, int responses, int pulses) {
  return frequency_hz * responses / pulses;
}

/// At each pulse of a regular train, the rate over the last `window` pulses, or over all so far.
std::vector<double> effective_rate_hz(Numbers latencies_ms, double frequency_hz, int window);

/// The effective rate at the end of the train. Without a failure in the window, the train was too slow or
/// too short to tell, and it is `absent`.
double critical_frequency_hz(Numbers latencies_ms, double frequency_hz, int window);

}  // namespace ramulus::measures
