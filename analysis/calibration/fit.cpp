#include "analysis/calibration/fit.hpp"

#include <algorithm>
#include <tuple>

namespace ramulus::calibration {
namespace {

Forecast mean_of(const Series& series, const FitOptions& options) {
  double trials = 0;
  double responses = 0;
  double sum_ms = 0;
  for (const Trial& trial : series.trials) {
    if (!options.uses(trial)) continue;
    ++trials;
    responses += trial.latency_ms ? 1 : 0;
    sum_ms += trial.latency_ms.value_or(0);
  }
  return responses == 0 ? Forecast{} : Forecast{responses / trials, sum_ms / responses};
}

}  // namespace

Fit fit(std::span<const Series> all, const FitOptions& options) {
  // The latencies show the recovery time far better than the failures do.
  const LatencyFit latencies = fit_latencies(all, options);
  return {latencies, fit_responses(all, latencies.recovery_ms.value, options)};
}

void deal_folds(std::span<Series> all, int folds, const Random& random) {
  for (Series& series : all) {
    const Random own = random.split(series.electrode);
    std::vector<std::tuple<bool, double, std::size_t>> order;
    for (const Trial& trial : series.trials)
      order.emplace_back(trial.latency_ms.has_value(), own.uniform(order.size()), order.size());
    std::ranges::sort(order);
    for (int place = 0; place < std::ssize(order); ++place)
      series.trials[std::get<std::size_t>(order[place])].fold = place % folds;
  }
}

void forecast_fold(std::span<const Series> all, const FitOptions& options,
                   std::vector<std::vector<HeldOut>>& forecasts) {
  const Fit found = fit(all, options);
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Series& series = all[index];
    const std::vector<double> chances = found.responses.predict(series, index);
    const std::vector<double> latencies_ms = found.latencies.predict(series, index);
    const Forecast mean = mean_of(series, options);
    for (std::size_t row = 0; row < series.trials.size(); ++row) {
      if (options.uses(series.trials[row])) continue;
      forecasts[index][row] = {
          {chances[row], mean.latency_ms ? std::optional(latencies_ms[row]) : std::nullopt}, mean};
    }
  }
}

void Errors::add(const Trial& trial, const Forecast& forecast) {
  const double miss = std::abs(forecast.chance - (trial.latency_ms ? 1 : 0));
  ++trials_;
  wrong_ += (forecast.chance > 0.5) != trial.latency_ms.has_value() ? 1 : 0;
  squared_chance_ += miss * miss;
  if (!trial.latency_ms || !forecast.latency_ms) return;
  ++latencies_;
  squared_latency_ms_ += std::pow(*trial.latency_ms - *forecast.latency_ms, 2);
}

}  // namespace ramulus::calibration
