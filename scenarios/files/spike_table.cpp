#include "scenarios/files/spike_table.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "scenarios/files/cell_text.hpp"
#include "scenarios/files/source_index.hpp"
#include "scenarios/files/spike_columns.hpp"
#include "scenarios/files/spike_list.hpp"
#include "scenarios/files/table_layout.hpp"

namespace ramulus {
namespace {

/// An Axion list has the recording's settings in its first two columns, which may run on below the last
/// spike, and ends with a table of wells.
void remove_axion_notes(Rows& rows) {
  bool is_axion = false;
  bool in_wells = false;
  rows.remove_if([&](std::size_t row) {
    if (rows.cell(row, 2) == "Time (s)" && rows.cell(row, 3) == "Electrode") is_axion = true;
    if (rows.cell(row, 0) == "Well Information") in_wells = true;
    return in_wells || (is_axion && rows.width(row) <= 2);
  });
}

std::vector<std::string> distinct_texts(const Table& table, std::optional<std::size_t> column) {
  std::set<std::string_view> texts;
  for (std::size_t row = 0; column && row < table.rows(); ++row) texts.insert(table.text(row, *column));
  return {texts.begin(), texts.end()};
}

Time time_in(const Table& table, std::size_t row, const SpikeColumnChoice& columns) {
  const double value = table.number(row, columns.time);
  if (const auto time = spike_time(value * columns.ms_per_unit)) return *time;
  throw InputError(table.location(row),
                   fmt::format("the time {} in {} {}", value, table.describe_column(columns.time),
                               spike_time_fault(value)));
}

}  // namespace

RecordedSpikes read_table_spikes(const std::filesystem::path& path, const SpikeFileOptions& options) {
  Rows rows = read_rows(path);
  remove_axion_notes(rows);
  const Table table(std::move(rows));
  if (table.rows() == 0) return {};
  if (table.rows() > max_recorded_spikes) {
    throw InputError({path.string()}, fmt::format("more than the limit of {} spikes", max_recorded_spikes));
  }
  if (table.find_column("sender") && table.find_column("V_m")) {
    throw InputError(table.header_location(), "these are a NEST multimeter's voltages, not spikes");
  }

  const auto columns = choose_spike_columns(table, ascii_lower(path.extension().string()) == ".gdf", options);
  auto population_column = table.find_column("population");
  if (population_column == columns.source) population_column.reset();
  const std::string population =
      settle_population(distinct_texts(table, population_column), options, table.header_location());

  SourceIndex sources(table, columns.source);
  std::vector<Spike> spikes;
  spikes.reserve(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (population_column && table.text(row, *population_column) != population) continue;
    spikes.push_back({.time = time_in(table, row, columns), .source = sources.of_row(row)});
  }
  return {.sources = sources.take_names(), .spikes = std::move(spikes)};
}

}  // namespace ramulus
