#include "analysis/export/swc_text.hpp"

#include <fmt/format.h>

#include <iterator>

#include "models/morphology/reconstruction.hpp"

namespace ramulus {
namespace {

// The model has no radii, and SWC needs some.
constexpr double soma_radius_um = 5;
constexpr double dendrite_radius_um = 0.5;

/// MorphIO refuses a type that changes between forks, and one that is not from 0 to 19.
std::vector<int> portable_types(const std::vector<Segment>& segments) {
  std::vector<int> children(segments.size());
  for (const Segment& segment : segments) {
    if (segment.parent != no_parent) ++children[segment.parent];
  }
  std::vector<int> types;
  for (const Segment& segment : segments) {
    const bool goes_on = segment.parent != no_parent && children[segment.parent] == 1;
    const int own_type = segment.type >= 0 && segment.type < 20 ? segment.type : 0;
    types.push_back(goes_on ? types[segment.parent] : own_type);
  }
  return types;
}

}  // namespace

SwcText swc_of(const Morphology& morphology) {
  SwcText swc;
  std::int64_t samples = 0;
  const auto add = [&](int type, const Point& point, std::int64_t parent) {
    fmt::format_to(std::back_inserter(swc.rows), "{} {} {} {} {} {} {}\n", ++samples, type, point.x, point.y,
                   point.z, parent < 0 ? soma_radius_um : dendrite_radius_um, parent);
    return samples;
  };
  const std::int64_t soma = add(soma_type, {}, -1);
  const std::vector<int> types = portable_types(morphology.segments);
  std::int64_t stem = 0;
  for (std::size_t id = 0; id < morphology.segments.size(); ++id) {
    const Segment& segment = morphology.segments[id];
    if (id == 0 || segment.tree != morphology.segments[id - 1].tree)
      stem = add(types[id], segment.path[0], soma);
    std::int64_t above = segment.parent == no_parent ? stem : swc.last_samples[segment.parent];
    swc.first_samples.push_back(samples + 1);
    for (std::size_t i = 1; i < segment.path.size(); ++i) above = add(types[id], segment.path[i], above);
    swc.last_samples.push_back(above);
  }
  return swc;
}

}  // namespace ramulus
