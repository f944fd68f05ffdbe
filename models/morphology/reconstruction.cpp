#include "models/morphology/reconstruction.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "models/morphology/forest.hpp"
#include "models/morphology/geometry.hpp"

namespace ramulus {
namespace {

/// For each root outside the soma that has soma samples below it, the first of them by coordinates.
std::map<int, int> somas_below_roots(const std::vector<Sample>& samples) {
  std::map<int, int> somas;
  std::vector<int> roots(samples.size());
  for (int i = 0; i < std::ssize(samples); ++i) {
    roots[i] = samples[i].parent == no_parent ? i : roots[samples[i].parent];
    if (samples[i].type != soma_type || samples[roots[i]].type == soma_type) continue;
    int& soma = somas.try_emplace(roots[i], i).first->second;
    if (samples[i].point < samples[soma].point) soma = i;
  }
  return somas;
}

}  // namespace

Reconstruction with_parents_first(std::vector<Sample> samples) {
  // Most files are in order already.
  bool in_order = true;
  for (int i = 0; i < std::ssize(samples); ++i) in_order = in_order && samples[i].parent < i;
  if (!in_order) sort_depth_first(samples);
  return {std::move(samples)};
}

int root_at_soma(Reconstruction& reconstruction) {
  auto& samples = reconstruction.samples;
  const auto somas = somas_below_roots(samples);
  for (const auto& [root, soma] : somas) {
    int previous = no_parent;
    for (int i = soma; i != no_parent;) {
      const int next = std::exchange(samples[i].parent, previous);
      previous = std::exchange(i, next);
    }
  }
  reconstruction = with_parents_first(std::move(samples));
  return static_cast<int>(somas.size());
}

MorphologyMeasures measure(const Reconstruction& reconstruction) {
  const auto& samples = reconstruction.samples;
  MorphologyMeasures measures;
  std::vector<double> lengths_um;
  std::vector<double> paths_um(samples.size());
  std::vector<bool> has_child(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    if (reconstruction.is_stem(sample)) ++measures.stems;
    if (!reconstruction.ends_cable(sample)) continue;
    has_child[sample.parent] = true;
    lengths_um.push_back(distance_between(samples[sample.parent].point, sample.point));
    paths_um[i] = paths_um[sample.parent] + lengths_um.back();
    measures.longest_path_um = std::max(measures.longest_path_um, paths_um[i]);
  }
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].is_dendritic() && !has_child[i]) ++measures.tips;
  }
  // Sorted, so that rounding does not depend on the order of the samples.
  std::sort(lengths_um.begin(), lengths_um.end());
  measures.total_length_um = std::accumulate(lengths_um.begin(), lengths_um.end(), 0.0);
  return measures;
}

}  // namespace ramulus
