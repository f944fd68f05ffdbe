#include "scenarios/files/csv_writer.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <system_error>

#include "scenarios/files/text_file.hpp"
#include "sim/errors.hpp"

namespace ramulus {

CsvWriter::CsvWriter(const std::filesystem::path& path, bool overwrite)
    : path_(path), staged_(path, overwrite), stream_(staged_.temporary(), std::ios::binary) {}

void CsvWriter::text(std::string_view cell) {
  const bool is_formula = cell.find_first_of("=+-@\t\r") == cell.find_first_not_of(' ') &&
                          cell.find_first_not_of(' ') != std::string_view::npos && !parse_number(cell);
  std::string escaped = is_formula ? "'" : "";
  for (const char letter : cell) escaped.append(letter == '"' ? 2 : 1, letter);
  // Some spreadsheets also part cells at semicolons and tabs.
  const bool needs_quotes = cell.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  write(needs_quotes ? '"' + escaped + '"' : escaped);
}

void CsvWriter::number(double value) { write(std::isfinite(value) ? fmt::format("{}", value) : ""); }

void CsvWriter::write(std::string_view cell) {
  if (in_row_) stream_ << ',';
  stream_ << cell;
  in_row_ = true;
}

void CsvWriter::end_row() {
  stream_ << '\n';
  in_row_ = false;
}

void CsvWriter::commit() {
  stream_.close();
  if (!stream_) {
    throw RunError(
        fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
  }
  staged_.commit();
}

}  // namespace ramulus
