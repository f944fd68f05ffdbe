#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "analysis/run_reader.hpp"
#include "scenarios/export/csv_rows.hpp"
#include "scenarios/export/export.hpp"
#include "scenarios/export/output_folder.hpp"
#include "sim/errors.hpp"

namespace ramulus {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// The files of some tables. None appears before `commit`.
class CsvFiles {
 public:
  explicit CsvFiles(const ExportOptions& options) : options_(options) {}

  void add(const TableListing& table, const fs::path& path) {
    File& file = files_.try_emplace(table.name, table, path, options_.overwrite).first->second;
    for (const TableListing::Column& column : table.columns) file.csv.text(column.heading);
    file.csv.end_row();
  }

  void fill(const ExportSource& source) {
    for_each_table(source, [&](const TidyTable& table, const ExportSource::Run* run) {
      const auto found = files_.find(table.name);
      if (found == files_.end()) return;
      File& file = found->second;
      if (columns_of(source, table, run) != file.table.columns) {
        throw InputError({source.path.string()},
                         "its runs differ in the columns of " + table.name + "; export them one by one");
      }
      const CsvCells keys = run != nullptr ? cells_of(source.keys, run->row) : CsvCells();
      file.rows += write_rows(table, options_.selection, keys.view(), file.csv, options_.check_interrupt);
    });
    for (auto& [name, file] : files_) file.csv.close();
  }

  [[nodiscard]] Json contents() const {
    Json contents = Json::array();
    for (const auto& [name, file] : files_) {
      Json columns = Json::array();
      for (const auto& [heading, units, role] : file.table.columns)
        columns.push_back({{"name", heading}, {"units", units.empty() ? Json() : Json(units)}});
      contents.push_back({{"file", file.path.filename().string()},
                          {"table", name},
                          {"rows", file.rows},
                          {"columns", columns}});
    }
    return contents;
  }

  std::vector<ExportedFile> commit() {
    std::vector<ExportedFile> written;
    for (auto& [name, file] : files_) {
      file.csv.commit();
      written.push_back({file.path, file.rows});
    }
    return written;
  }

 private:
  struct File {
    File(TableListing listing, const fs::path& target, bool overwrite)
        : table(std::move(listing)), path(target), csv(target, overwrite) {}

    TableListing table;
    fs::path path;
    CsvWriter csv;
    std::uint64_t rows = 0;
  };

  const ExportOptions& options_;
  std::map<std::string, File> files_;
};

/// No name in a scenario has a dot, so no two tables share a file.
std::string file_name_of(std::string table) {
  std::ranges::replace(table, '/', '.');
  return table + ".csv";
}

/// An open end of the window is null.
Json describe(const ExportSource& source, const ExportSelection& selection) {
  Json about = {{"export_format_version", export_format_version},
                {"simulated", true},
                {"source", source.path.string()},
                {"selection",
                 {{"start_ms", selection.start_ms},
                  {"stop_ms", selection.stop_ms},
                  {"cells", selection.cells.ranges},
                  {"segments", selection.segments.ranges}}}};
  if (source.points) return about;
  const RunSummary run = read_run_summary(source.path);
  about["program_version"] = run.program_version;
  about["summary"] = Json::parse(run.summary_json);
  about["scenario"] = run.scenario_toml;
  return about;
}

std::vector<ExportedFile> export_one(const ExportSource& source, const std::vector<TableListing>& tables,
                                     const ExportOptions& options) {
  if (tables.size() != 1) {
    throw InputError({options.output.string()},
                     "holds one table; name a folder, or use --only with one of " + names_of(tables));
  }
  CsvFiles files(options);
  files.add(tables[0], options.output);
  files.fill(source);
  return files.commit();
}

}  // namespace

std::vector<ExportedFile> export_csv(const ExportSource& source, const ExportOptions& options) {
  const std::vector<TableListing> tables = chosen_tables(source, options.selection);
  if (has_extension(options.output, "csv")) return export_one(source, tables, options);

  Json about = describe(source, options.selection);
  const OutputFolder folder(options.output);
  TextWriter manifest(options.output / "export.json", options.overwrite);
  CsvFiles files(options);
  for (const TableListing& table : tables) files.add(table, options.output / file_name_of(table.name));
  files.fill(source);
  about["files"] = files.contents();
  manifest.write(about.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
  manifest.close();
  std::vector<ExportedFile> written = files.commit();
  manifest.commit();
  written.push_back({options.output / "export.json", std::nullopt});
  return written;
}

}  // namespace ramulus
