#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

#include "sim/staged_file.hpp"

namespace ramulus {

/// Writes a CSV file, cell by cell. It is staged: without `commit` the target stays as it was.
class CsvWriter {
 public:
  CsvWriter(const std::filesystem::path& path, bool overwrite);

  /// Quoted where needed. Text that a spreadsheet would run as a formula gets a leading apostrophe; a plain
  /// number such as "-1" does not.
  void text(std::string_view cell);
  /// The shortest form that reads back exactly. The cell is empty if the value is not finite.
  void number(double value);
  void end_row();

  /// Throws a RunError if the file could not be written.
  void commit();

 private:
  void write(std::string_view cell);

  std::filesystem::path path_;
  StagedFile staged_;
  std::ofstream stream_;
  bool in_row_ = false;
};

}  // namespace ramulus
