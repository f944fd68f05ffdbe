#include "models/electrodes/rig.hpp"

#include <algorithm>

#include "models/networks/tree_block.hpp"

namespace ramulus {

Rig::Rig(Culture& culture, const RigSetup& setup)
    : culture_(culture), setup_(setup), noise_(culture.network().seeds.trial, "noise") {
  for (const Population& population : culture.network().populations) {
    const bool can_be_touched = population.type && !setup.array.electrodes.empty();
    cable_indices_.push_back(can_be_touched ? CableIndex(*population.type->morphology)
                                            : CableIndex(Morphology{}));
  }
  if (setup.patch) {
    patch_.emplace(culture, *setup.patch);
    patched_source_ = culture.network().first_source(setup.patch->cell.population) + setup.patch->cell.cell;
  }
  if (setup.array_records) find_recorded_cells();
}

void Rig::stimulate(const Stimulus& stimulus) {
  const Time end = stimulus.onset + stimulus.duration;
  if (stimulus.electrode == pipette) {
    const CellId patched = setup_.patch.value().cell;
    culture_.tree_block_of(patched).step_current(stimulus.onset, patched.cell, stimulus.amplitude);
    culture_.tree_block_of(patched).step_current(end, patched.cell, -stimulus.amplitude);
    return;
  }
  auto [known, is_new] = touchpoints_.try_emplace(stimulus.electrode);
  if (is_new) known->second = find_touchpoints(stimulus.electrode);

  const double strength_mv = setup_.array.strength_mv(setup_.array.electrodes[stimulus.electrode],
                                                      stimulus.amplitude, stimulus.duration) *
                             setup_.noise.factor(noise_, stimulus.electrode, stimulus.onset);
  const Time entry =
      std::max(stimulus.onset, end + setup_.noise.lateness(noise_, stimulus.electrode, stimulus.onset));
  for (const auto& [id, passage, contact] : known->second) {
    culture_.block_of(id).stimulate(entry + passage.delay, id.cell, passage.node, contact,
                                    strength_mv * passage.transfer);
  }
  if (setup_.array_records) blinding_.push_back(stimulus);
}

std::vector<Rig::Touchpoint> Rig::find_touchpoints(int electrode) const {
  const ElectrodeArray& array = setup_.array;
  const Point position = position_of(electrode);
  std::vector<Touchpoint> found;
  const auto add = [&](CellId id, Passage passage, double distance_um) {
    passage.transfer *= array.share_at(distance_um);
    found.push_back({id, passage, culture_.block_of(id).add_contact(id.cell)});
  };
  for (CellId id; id.population < cable_indices_.size(); ++id.population) {
    const Population& population = culture_.network().populations[id.population];
    for (id.cell = 0; id.cell < population.poses.size(); ++id.cell) {
      const Point near = to_cell(pose_of(id), position);
      for (const Touch& touch : cable_indices_[id.population].touches(near.x, near.y, array.reach_um)) {
        add(id, culture_.cable(id.population).from(touch.place), touch.distance_um);
      }
      // A cell without dendrites is touched at its soma.
      const double distance_um = distance_between(near, {});
      if (!population.type->segments.empty() || distance_um > array.reach_um) continue;
      for (int terminal = 0; terminal < population.type->tree_terminals(); ++terminal) {
        add(id, {static_cast<Node>(terminal)}, distance_um);
      }
    }
  }
  return found;
}

void Rig::find_recorded_cells() {
  for (const Population& population : culture_.network().populations) {
    const std::size_t first = recorders_.size();
    recorders_.resize(first + population.size);
    for (int electrode = 0; std::cmp_less(electrode, setup_.array.electrodes.size()); ++electrode) {
      const Point position = position_of(electrode);
      for (std::size_t cell = 0; cell < population.poses.size(); ++cell) {
        const Point soma{population.poses[cell].x_um, population.poses[cell].y_um, 0};
        if (distance_between(soma, position) <= setup_.array.recording_reach_um) {
          recorders_[first + cell].push_back(electrode);
        }
      }
    }
  }
}

const Observation& Rig::advance(Time until) {
  seen_.spikes = culture_.step(until);
  seen_.detections.clear();
  seen_.responses.clear();
  if (!patch_ && !setup_.array_records) return seen_;
  for (const Spike& spike : seen_.spikes) {
    if (patch_ && spike.source == patched_source_) seen_.responses.push_back(patch_->hear(spike));
    if (setup_.array_records) detect(spike);
  }
  std::erase_if(blinding_, [&](const Stimulus& pulse) {
    return pulse.onset + pulse.duration + setup_.array.blind <= now();
  });
  return seen_;
}

void Rig::detect(const Spike& spike) {
  for (const int electrode : recorders_[spike.source]) {
    const bool blind = std::ranges::any_of(blinding_, [&](const Stimulus& pulse) {
      return pulse.electrode == electrode && spike.time >= pulse.onset &&
             spike.time < pulse.onset + pulse.duration + setup_.array.blind;
    });
    if (blind) continue;
    seen_.detections.push_back({spike.time, electrode});
    if (!patch_ && std::ranges::find(setup_.listening, electrode) != setup_.listening.end()) {
      seen_.responses.push_back({spike.time, electrode});
    }
  }
}

void Rig::place(std::uint32_t attempt) {
  const Network& network = culture_.network();
  moved_pose_ = setup_.placement.value().draw(network.seeds, network.populations.front().name, 0, attempt);
  touchpoints_.clear();
}

Pose Rig::pose_of(CellId id) const {
  return moved_pose_.value_or(culture_.network().populations[id.population].poses[id.cell]);
}

Point Rig::position_of(int electrode) const {
  const Electrode& described = setup_.array.electrodes[electrode];
  if (!described.follows_cell) return described.position;
  return to_dish(pose_of(setup_.patch.value().cell), described.position);
}

std::string Rig::label_of(int electrode) const {
  return electrode == pipette ? "pipette" : setup_.array.electrodes[electrode].label;
}

void Rig::archive(Archive& state) {
  state(culture_, moved_pose_, touchpoints_, blinding_);
  if (patch_) state(*patch_);
}

}  // namespace ramulus
