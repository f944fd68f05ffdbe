#include "scenarios/export/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <set>

#include "analysis/export/file_tables.hpp"
#include "analysis/run_reader.hpp"
#include "sim/errors.hpp"

namespace ramulus {

using Role = TidyColumn::Role;

ExportSource open_export_source(const std::filesystem::path& path) {
  vet_run_file(path);
  return {path, {}, {{path}}, {}};
}

void for_each_table(const ExportSource& source, const TableVisitor& visit) {
  if (source.batch_results) {
    for (const TidyTable& table : tables_of(*source.batch_results)) visit(table, nullptr);
  }
  for (const ExportSource::Run& run : source.runs) {
    for (const TidyTable& table : tables_of(run.file)) visit(table, &run);
  }
}

std::vector<const TidyColumn*> columns_of(const ExportSource& source, const TidyTable& table,
                                          const ExportSource::Run* run) {
  std::vector<const TidyColumn*> columns;
  if (run != nullptr) {
    for (const TidyColumn& key : source.keys.columns) columns.push_back(&key);
  }
  std::ranges::copy(table.columns(), std::back_inserter(columns));
  return columns;
}

namespace {

std::vector<TableListing> list_tables(const ExportSource& source) {
  std::vector<TableListing> tables;
  for_each_table(source, [&](const TidyTable& table, const ExportSource::Run* run) {
    auto listed = std::ranges::find(tables, table.name, &TableListing::name);
    if (listed == tables.end()) {
      listed = tables.insert(listed, {table.name, 0, {}});
      for (const TidyColumn* column : columns_of(source, table, run))
        listed->columns.push_back({column->heading, column->units, column->role});
    }
    listed->rows += table.rows();
  });
  return tables;
}

}  // namespace

std::vector<TableListing> chosen_tables(const ExportSource& source, const ExportSelection& selection) {
  std::vector<TableListing> tables = list_tables(source);
  const Location where{source.path.string()};
  for (const std::string& choice : selection.tables) {
    if (std::ranges::none_of(tables, [&](const auto& table) { return names_table(choice, table.name); }))
      throw InputError(where, fmt::format("has no table '{}'; it has {}", choice, names_of(tables)));
  }
  std::erase_if(tables, [&](const TableListing& table) { return !selection.wants(table.name); });

  std::set<Role> roles;
  for (const TableListing& table : tables) {
    for (const TableListing::Column& column : table.columns) roles.insert(column.role);
  }
  const auto require = [&](bool asked, std::initializer_list<Role> any, const char* what) {
    if (asked && std::ranges::none_of(any, [&](Role role) { return roles.contains(role); }))
      throw InputError(where, fmt::format("none of the tables to export has {} to choose from", what));
  };
  require(selection.has_window(), {Role::time, Role::sorted_time, Role::period_start}, "times");
  require(!selection.cells.ranges.empty(), {Role::cell}, "cells");
  require(!selection.segments.ranges.empty(), {Role::segment}, "segments");
  return tables;
}

std::string names_of(const std::vector<TableListing>& tables) {
  constexpr std::size_t most_names = 20;
  std::vector<std::string> names;
  for (const TableListing& table : tables) names.push_back(table.name);
  if (names.size() > most_names) {
    names.resize(most_names);
    names.emplace_back("and more (see --list)");
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace ramulus
