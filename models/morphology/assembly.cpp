#include "models/morphology/assembly.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include "models/morphology/forest.hpp"
#include "models/morphology/geometry.hpp"

namespace ramulus {
namespace {

constexpr std::string_view soma_name = "soma";

/// The index of each segment by its name, with the soma as `no_parent`.
std::map<std::string_view, int> index_names(const std::vector<WrittenSegment>& written) {
  std::map<std::string_view, int> indices{{soma_name, no_parent}};
  for (int i = 0; i < std::ssize(written); ++i) {
    const std::string& name = written[i].name;
    if (name.empty()) throw AssemblyError(i, "a segment needs a name");
    if (name == soma_name) throw AssemblyError(i, "a segment cannot be named \"soma\"");
    if (!indices.emplace(name, i).second)
      throw AssemblyError(i, fmt::format("two segments are named \"{}\"", name));
  }
  return indices;
}

/// In the order written, and not yet laid out.
std::vector<Segment> link_segments(const std::vector<WrittenSegment>& written) {
  const auto indices = index_names(written);
  std::vector<Segment> segments(written.size());
  for (std::size_t i = 0; i < written.size(); ++i) {
    const WrittenSegment& entry = written[i];
    const auto parent = indices.find(entry.parent);
    if (parent == indices.end()) {
      throw AssemblyError(
          i, fmt::format("the parent of \"{}\" is \"{}\", which is neither a segment nor \"soma\"",
                         entry.name, entry.parent));
    }
    if (!std::isfinite(entry.length_um) || entry.length_um < 0) {
      throw AssemblyError(i, fmt::format("the length of \"{}\" must be 0 or more, and finite", entry.name));
    }
    segments[i].parent = parent->second;
    segments[i].type = entry.type;
    segments[i].length_um = entry.length_um;
    segments[i].name = entry.name;
  }
  return segments;
}

/// The wedge of directions that a segment's children share evenly, so that they never cross.
struct Fan {
  double middle_deg = 0;
  double width_deg = 0;
  int children = 0;
  int placed = 0;
};

/// `entries` has the index in `written` of each segment.
void lay_out(Morphology& morphology, const std::vector<WrittenSegment>& written,
             const std::vector<int>& entries) {
  constexpr double widest_fan_deg = 120;
  auto& segments = morphology.segments;
  std::vector<Fan> fans(segments.size());
  Fan soma_fan{0, 360};
  const auto fan_above = [&](const Segment& segment) -> Fan& {
    return segment.parent == no_parent ? soma_fan : fans[segment.parent];
  };
  for (const Segment& segment : segments) ++fan_above(segment).children;
  soma_fan.middle_deg = 180 - 180.0 / std::max(1, soma_fan.children);  // The first tree points along x.

  for (std::size_t id = 0; id < segments.size(); ++id) {
    Segment& segment = segments[id];
    Fan& fan = fan_above(segment);
    const double share_deg = fan.width_deg / fan.children;
    const double default_deg = fan.middle_deg - fan.width_deg / 2 + share_deg * (fan.placed++ + 0.5);
    fans[id].middle_deg = written[entries[id]].angle_deg.value_or(default_deg);
    fans[id].width_deg = std::min(share_deg, widest_fan_deg);

    Point start;
    if (segment.parent == no_parent) {
      ++morphology.trees;
    } else {
      const Segment& parent = segments[segment.parent];
      start = parent.path.back();
      segment.distance_um = parent.distance_um + parent.length_um;
    }
    segment.tree = morphology.trees - 1;
    segment.path = {start, step_from(start, fans[id].middle_deg, segment.length_um)};
  }
}

}  // namespace

Morphology assemble(const std::vector<WrittenSegment>& written) {
  if (std::ssize(written) > max_segments) {
    throw AssemblyError(max_segments, fmt::format("a cell may have at most {} segments", max_segments));
  }
  Morphology morphology{link_segments(written)};
  try {
    const auto by_name = [&](int a, int b) { return written[a].name < written[b].name; };
    lay_out(morphology, written, sort_depth_first(morphology.segments, by_name));
  } catch (const CycleError& cycle) {
    throw AssemblyError(cycle.index,
                        fmt::format("the parents of \"{}\" form a cycle, and never reach the soma",
                                    written[cycle.index].name));
  }
  return morphology;
}

}  // namespace ramulus
