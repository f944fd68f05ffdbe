#include "models/dendrites/cable.hpp"

#include <algorithm>
#include <numeric>

namespace ramulus {

Cable::Cable(const CellType& type)
    : type_(type),
      terminals_(static_cast<Node>(type.terminals())),
      nodes_(terminals_ + type.segments.size()),
      last_descendant_(nodes_) {
  const auto add_stages = [&](std::size_t count, Time tau, double threshold_mv, const Amplifier* amplifier) {
    const Leak& leak = leaks_.try_emplace(tau, tau).first->second;
    stages_.insert(stages_.end(), count, {{}, &leak, threshold_mv - tolerance_mv, amplifier});
  };
  add_stages(terminals_, type.soma.tau, type.soma.threshold_mv, nullptr);
  for (const SegmentParameters& segment : type.segments) {
    const bool linear = std::holds_alternative<LinearAmplifier>(segment.amplifier);
    add_stages(1, segment.tau, segment.threshold_mv, linear ? nullptr : &segment.amplifier);
  }

  std::iota(last_descendant_.begin(), last_descendant_.end(), Node{0});
  for (auto id = static_cast<int>(type.segments.size()); id-- > 0;) {
    const Segment& segment = type.morphology->segments[id];
    Passage& onward = stages_[node_of(id)].onward;
    if (segment.parent == no_parent) {
      onward.node = type.soma.kind == Soma::Kind::summing ? 0 : segment.tree;
    } else {
      onward = from({segment.parent, 1});
      last_descendant_[onward.node] = std::max(last_descendant_[onward.node], last_descendant_[node_of(id)]);
    }
  }
}

Passage Cable::from(Place place) const {
  const SegmentParameters& segment = type_.segments[place.segment];
  const double distance_um = place.position * length_um(place.segment);
  return {
      node_of(place.segment),
      from_ms(segment.delay_ms ? place.position * *segment.delay_ms : distance_um / segment.speed_um_per_ms),
      segment.transfer ? std::pow(*segment.transfer, place.position)
                       : std::exp(-distance_um / segment.length_constant_um)};
}

void Cable::archive_node(Fields& row, const char* name, Node& node) const {
  std::uint32_t element = element_of(node);
  row.index(name, element, nodes_);
  if (row.loading()) node = static_cast<Node>((element + terminals_) % nodes_);
}

double Cable::length_um(int segment) const {
  const SegmentParameters& parameters = type_.segments[segment];
  const double drawn_um = type_.morphology->segments[segment].length_um;
  return drawn_um > 0 ? drawn_um : parameters.delay_ms.value_or(0) * parameters.speed_um_per_ms;
}

}  // namespace ramulus
