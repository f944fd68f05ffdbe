#include "scenarios/lattice/regions.hpp"

#include <cmath>
#include <numeric>

#include "analysis/run_tables.hpp"

namespace ramulus::lattice {
namespace {

constexpr std::size_t most_points = 5000;

// The variance of the classes' means. Features are scaled first, so that they can be compared.
double separation(const Samples& samples, std::size_t feature, Scale scale) {
  std::vector<double> sums(samples.classes);
  std::vector<double> rows(samples.classes);
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    sums[samples.labels[row]] += scale(samples.row(row)[feature]);
    ++rows[samples.labels[row]];
  }
  const double mean = std::reduce(sums.begin(), sums.end()) / static_cast<double>(samples.rows());
  double variance = 0;
  for (std::size_t label = 0; label < samples.classes; ++label) {
    if (rows[label] > 0) variance += rows[label] * std::pow(sums[label] / rows[label] - mean, 2);
  }
  return variance;
}

// In the table's order. A lone feature stands for both.
std::pair<std::uint32_t, std::uint32_t> best_features(const Classifier& classifier, const Samples& samples) {
  std::vector<std::pair<double, std::uint32_t>> ranked;
  for (std::uint32_t feature = 0; feature < samples.features; ++feature)
    ranked.emplace_back(-separation(samples, feature, classifier.scales[feature]), feature);
  std::ranges::sort(ranked);
  return std::minmax(ranked.front().second, ranked[ranked.size() > 1 ? 1 : 0].second);
}

// Fewer for a large classifier, so that the plane never takes much over a tenth of a second.
int steps_for(const Classifier& classifier) {
  std::size_t fibres = 100 * classifier.scales.size();  // The plane itself costs that much to fill.
  for (const Neuron& neuron : classifier.circuit.neurons) {
    for (const Dendrite& dendrite : neuron.dendrites)
      fibres += dendrite.spines.size() * classifier.scales.size();
  }
  return static_cast<int>(std::clamp(std::sqrt(1e9 / static_cast<double>(fibres)), 30.0, 250.0));
}

// Over the samples and the bulk of the training rows, with a margin.
std::vector<double> axis(const Samples& samples, std::size_t feature, Scale scale, int steps) {
  const double deviation = scale.factor == 0 ? 1 : 1 / std::abs(scale.factor);
  double low = scale.centre - deviation;
  double high = scale.centre + deviation;
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    low = std::min(low, samples.row(row)[feature]);
    high = std::max(high, samples.row(row)[feature]);
  }
  std::vector<double> values(steps);
  for (int step = 0; step < steps; ++step)
    values[step] = std::lerp(low, high, -0.05 + 1.1 * step / (steps - 1));
  return values;
}

}  // namespace

void record_regions(RunWriter& file, const Classifier& classifier, const Samples& samples,
                    const std::function<void()>& pause) {
  if (samples.rows() == 0) return;
  const auto [across, up] = best_features(classifier, samples);
  const int steps = steps_for(classifier);
  const std::vector<double> xs = axis(samples, across, classifier.scales[across], steps);
  const std::vector<double> ys =
      across == up ? std::vector{0.0} : axis(samples, up, classifier.scales[up], steps);

  Rows<double, double, std::uint32_t, std::uint32_t> grid(file, "/results/regions/grid",
                                                          {{{"x"}, {"y"}, {"prediction"}, {"claims"}}});
  Samples plane{samples.features, samples.classes, {}, {}};
  for (const double y : ys) {
    for (const double x : xs) {
      const std::size_t first = plane.values.size();
      for (const Scale& scale : classifier.scales) plane.values.push_back(scale.centre);
      plane.values[first + up] = y;
      plane.values[first + across] = x;
    }
  }
  std::size_t place = 0;
  for (const Verdict verdict : classify(classifier, plane, pause)) {
    grid.push(xs[place % xs.size()], ys[place / xs.size()], verdict.label, verdict.claims);
    ++place;
  }
  file.attribute("/results/regions/grid/x", "feature", across);
  file.attribute("/results/regions/grid/y", "feature", up);

  Rows<double, double, std::uint32_t> points(file, "/results/regions/points", {{{"x"}, {"y"}, {"label"}}});
  const std::size_t shown = std::min(samples.rows(), most_points);
  for (std::size_t point = 0; point < shown; ++point) {
    const std::size_t row = point * samples.rows() / shown;
    points.push(samples.row(row)[across], across == up ? 0 : samples.row(row)[up], samples.labels[row]);
  }
}

}  // namespace ramulus::lattice
