#include "analysis/measures/responses.hpp"

#include <algorithm>
#include <map>

namespace ramulus::measures {

std::vector<double> latency_series(Numbers onsets_ms, Numbers spikes_ms, double window_ms) {
  require(window_ms > 0, "window_ms must be positive");
  require(std::ranges::is_sorted(onsets_ms), "the onsets must be in order of time");
  const std::vector<Time> onsets = sorted_ticks(onsets_ms);
  const std::vector<Time> spikes = sorted_ticks(spikes_ms);
  std::vector<double> latencies_ms;
  for (std::size_t pulse = 0; pulse < onsets.size(); ++pulse) {
    const Time next = pulse + 1 < onsets.size() ? onsets[pulse + 1] : never;
    const Time closes = std::min(onsets[pulse] + ticks(window_ms), next);
    const auto spike = std::ranges::lower_bound(spikes, onsets[pulse]);
    latencies_ms.push_back(spike != spikes.end() && *spike < closes ? to_ms(*spike - onsets[pulse]) : absent);
  }
  return latencies_ms;
}

ResponseCurve response_curve(Numbers amplitudes, Numbers latencies_ms) {
  require(amplitudes.size() == latencies_ms.size(), "each pulse needs an amplitude and a latency");
  struct Tally {
    int pulses = 0;
    int responses = 0;
    double latency_sum_ms = 0;
  };
  std::map<std::pair<double, double>, Tally> by_size;
  for (std::size_t pulse = 0; pulse < amplitudes.size(); ++pulse) {
    require(std::isfinite(amplitudes[pulse]), "amplitudes must be finite");
    Tally& tally = by_size[{std::abs(amplitudes[pulse]), amplitudes[pulse]}];
    ++tally.pulses;
    if (std::isnan(latencies_ms[pulse])) continue;
    ++tally.responses;
    tally.latency_sum_ms += latencies_ms[pulse];
  }
  ResponseCurve curve;
  for (const auto& [size_and_amplitude, tally] : by_size) {
    curve.amplitude.push_back(size_and_amplitude.second);
    curve.pulses.push_back(tally.pulses);
    curve.responses.push_back(tally.responses);
    curve.probability.push_back(static_cast<double>(tally.responses) / tally.pulses);
    curve.latency_ms.push_back(tally.responses > 0 ? tally.latency_sum_ms / tally.responses : absent);
  }
  return curve;
}

std::vector<double> effective_rate_hz(Numbers latencies_ms, double frequency_hz, int window) {
  require(frequency_hz > 0 && std::isfinite(frequency_hz), "frequency_hz must be positive");
  require(window > 0, "the window must hold at least one pulse");
  std::vector<double> rates_hz;
  int responses = 0;
  for (int pulse = 0; pulse < std::ssize(latencies_ms); ++pulse) {
    if (!std::isnan(latencies_ms[pulse])) ++responses;
    if (pulse >= window && !std::isnan(latencies_ms[pulse - window])) --responses;
    rates_hz.push_back(response_rate_hz(frequency_hz, responses, std::min(pulse + 1, window)));
  }
  return rates_hz;
}

double critical_frequency_hz(Numbers latencies_ms, double frequency_hz, int window) {
  const std::vector<double> rates_hz = effective_rate_hz(latencies_ms, frequency_hz, window);
  const Numbers last = latencies_ms.last(std::min<std::size_t>(window, latencies_ms.size()));
  return std::ranges::any_of(last, [](double latency) { return std::isnan(latency); }) ? rates_hz.back()
                                                                                       : absent;
}

}  // namespace ramulus::measures
