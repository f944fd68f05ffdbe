#include "scenarios/files/spike_hdf5.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "scenarios/files/cell_text.hpp"
#include "scenarios/files/spike_list.hpp"
#include "scenarios/files/spike_units.hpp"
#include "sim/hdf5.hpp"

namespace ramulus {
namespace {

template <class T>
std::vector<T> read_list(const hdf5::Reader& file, const std::string& dataset) {
  const auto shape = file.shape(dataset);
  if (shape.size() != 1)
    file.refuse(fmt::format("{} has {} dimensions, but must be a list", dataset, shape.size()));
  if (shape[0] > max_recorded_spikes) {
    file.refuse(
        fmt::format("{} has {} values, more than the limit of {}", dataset, shape[0], max_recorded_spikes));
  }
  return file.read<T>(dataset);
}

/// Spikes whose sources are still to be set.
std::vector<Spike> read_times(const hdf5::Reader& file, const std::string& dataset, double ms_per_unit) {
  const auto values = read_list<double>(file, dataset);
  std::vector<Spike> spikes;
  spikes.reserve(values.size());
  for (const double value : values) {
    const auto time = spike_time(value * ms_per_unit);
    if (!time) {
      file.refuse(
          fmt::format("the time {} at {}[{}] {}", value, dataset, spikes.size(), spike_time_fault(value)));
    }
    spikes.push_back({.time = *time});
  }
  return spikes;
}

/// The unit in an attribute of the times or of their group, or else the format's own.
double unit_of(const hdf5::Reader& file, const std::string& dataset, const StatedUnit& usual,
               const SpikeFileOptions& options, const Location& where) {
  for (const std::string& object : {dataset, dataset.substr(0, dataset.rfind('/'))}) {
    for (const char* attribute : {"units", "unit"}) {
      const auto name = file.attribute<std::string>(object, attribute);
      if (!name || name->empty()) continue;
      const auto unit = time_unit_of(*name);
      if (!unit)
        file.refuse(
            fmt::format("the units of {} are {}, which is no unit of time", object, quote_cell(*name)));
      return settle_unit(unit, "the units of " + object, options, where);
    }
  }
  return settle_unit(usual.ms, usual.place, options, where);
}

RecordedSpikes read_sonata(const hdf5::Reader& file, const SpikeFileOptions& options, const Location& where) {
  // The older layout has no populations: its datasets are directly in /spikes.
  auto populations = file.children("/spikes");
  std::erase_if(populations, [&](const std::string& name) { return !file.is_group("/spikes/" + name); });
  const std::string population = settle_population(populations, options, where);
  const std::string group = population.empty() ? "/spikes" : "/spikes/" + population;
  const std::string times = group + "/timestamps";
  const std::string nodes = group + (file.has(group + "/gids") ? "/gids" : "/node_ids");

  const auto ids = read_list<std::uint64_t>(file, nodes);
  RecordedSpikes recording;
  recording.spikes = read_times(file, times, unit_of(file, times, {1, "the SONATA format"}, options, where));
  if (ids.size() != recording.spikes.size()) {
    file.refuse(
        fmt::format("{} has {} values, but {} has {}", times, recording.spikes.size(), nodes, ids.size()));
  }
  std::unordered_map<std::uint64_t, std::uint32_t> sources;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto [source, is_new] = sources.try_emplace(ids[i], static_cast<std::uint32_t>(sources.size()));
    if (is_new) recording.sources.push_back(std::to_string(ids[i]));
    recording.spikes[i].source = source->second;
  }
  return recording;
}

/// The units' trains lie end to end in `spike_times`, and `spike_times_index` says where each ends.
RecordedSpikes read_nwb(const hdf5::Reader& file, const SpikeFileOptions& options, const Location& where) {
  settle_population({}, options, where);
  RecordedSpikes recording;
  const std::string times = "/units/spike_times";
  if (!file.has(times)) file.refuse("the units table has no column spike_times");
  recording.spikes = read_times(file, times, unit_of(file, times, {1000, "the NWB format"}, options, where));
  const auto ends = read_list<std::uint64_t>(file, "/units/spike_times_index");
  const auto ids = read_list<std::int64_t>(file, "/units/id");
  if (ends.size() != ids.size() || !std::ranges::is_sorted(ends) ||
      (ends.empty() ? 0 : ends.back()) != recording.spikes.size()) {
    file.refuse(fmt::format("/units/spike_times_index does not divide {} spike times among {} units",
                            recording.spikes.size(), ids.size()));
  }
  auto sorted_ids = ids;
  std::ranges::sort(sorted_ids);
  if (const auto twice = std::ranges::adjacent_find(sorted_ids); twice != sorted_ids.end()) {
    file.refuse(fmt::format("two units have the id {} in /units/id", *twice));
  }

  std::size_t next = 0;
  for (std::size_t unit = 0; unit < ids.size(); ++unit) {
    if (next == ends[unit]) continue;
    while (next < ends[unit])
      recording.spikes[next++].source = static_cast<std::uint32_t>(recording.sources.size());
    recording.sources.push_back(std::to_string(ids[unit]));
  }
  return recording;
}

}  // namespace

RecordedSpikes read_hdf5_spikes(const std::filesystem::path& path, const SpikeFileOptions& options) {
  const hdf5::Reader file(path);
  if (options.time_column || options.source_column) {
    file.refuse("input.time_column and input.source_column are for text tables, but this is an HDF5 file");
  }
  if (file.is_group("/spikes")) return read_sonata(file, options, {path.string()});
  if (file.is_group("/units")) return read_nwb(file, options, {path.string()});
  file.refuse("holds neither SONATA spikes (/spikes) nor an NWB units table (/units)");
}

}  // namespace ramulus
