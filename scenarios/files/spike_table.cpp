#include "scenarios/files/spike_table.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include "scenarios/files/cell_text.hpp"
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

/// Numbers the sources as they appear.
class SourceIndex {
 public:
  SourceIndex(const Table& table, std::size_t column) : table_(table), column_(column) {}

  std::uint32_t of_row(std::size_t row) {
    const auto [entry, is_new] = by_spelling_.try_emplace(table_.text(row, column_));
    if (is_new) entry->second = add(row);
    return entry->second;
  }
  std::vector<std::string> take_names() { return std::move(names_); }

 private:
  /// NumPy and spreadsheets write the id 3 as "3.0" or "3.000000e+00".
  [[nodiscard]] std::string name_in(std::size_t row) const {
    const std::string_view text = table_.text(row, column_);
    if (text.find_first_of(".,+") != std::string_view::npos && parse_cell_number(text)) {
      const double id = table_.number(row, column_);
      if (id == std::floor(id)) return fmt::format("{:.0f}", id);
    }
    return std::string(text);
  }

  std::uint32_t add(std::size_t row) {
    const std::string name = name_in(row);
    const std::string lower = ascii_lower(name);
    if (!table_.header().empty() && name == table_.header()[column_]) {
      throw InputError(
          table_.header_location(),
          fmt::format("this row has no time, so it was taken for the header, but {} is a source on line {}",
                      quote_cell(name), table_.location(row).line));
    }
    if (lower == "total" || lower == "sum")
      refuse(row, "holds " + quote_cell(name) + "; remove the row of totals");
    if (stands_for_number(name) && name.find_first_of("0123456789") == std::string::npos) {
      refuse(row, "holds " + quote_cell(name) + ", but needs the name of a cell or channel");
    }
    const auto [entry, is_new] = by_lower_name_.try_emplace(lower, static_cast<std::uint32_t>(names_.size()));
    if (is_new) names_.push_back(name);
    if (names_[entry->second] != name) {
      refuse(row, fmt::format("holds {} here and {} above; spell one source one way", quote_cell(name),
                              quote_cell(names_[entry->second])));
    }
    return entry->second;
  }

  [[noreturn]] void refuse(std::size_t row, const std::string& cause) const {
    throw InputError(table_.location(row), table_.describe_column(column_) + " " + cause);
  }

  const Table& table_;
  std::size_t column_;
  std::unordered_map<std::string_view, std::uint32_t> by_spelling_;
  std::unordered_map<std::string, std::uint32_t> by_lower_name_;
  std::vector<std::string> names_;
};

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
