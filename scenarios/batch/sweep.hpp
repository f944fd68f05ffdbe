#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/batch/values.hpp"

namespace ramulus {
class ScenarioFile;
}

namespace ramulus::batch {

/// A key of the scenario that the sweep varies.
struct Parameter {
  std::string key;
  Location origin;
  Values values;
  std::size_t stride = 1;  ///< How many points in a row share a value.
  std::string control;     ///< As text, the value that the others are compared with, if any.

  [[nodiscard]] Literal at(std::size_t point) const { return values.at(point / stride % values.size); }
};

/// A sweep file that has been read. Its points are not checked yet, and take no memory.
struct Sweep {
  std::filesystem::path path;
  std::filesystem::path scenario;
  std::string text;
  std::vector<Override> fixed;
  std::vector<Parameter> parameters;  ///< In the order of the file.
  std::optional<Parameter> seeds;     ///< Without them, the scenario's own.
  std::size_t points = 1;
  bool keep_runs = false;
  std::vector<std::string> lists;  ///< Of the summary: those that get columns however long they are.

  [[nodiscard]] std::vector<Override> overrides_of(std::size_t point) const;
  /// Such as "point 7 (training.lag_ms=4, seed=2)".
  [[nodiscard]] std::string describe(std::size_t point) const;
};

/// Whether this is meant as a sweep and not as a scenario.
bool is_sweep(const ScenarioFile& file);

/// `overrides` are those of the command line, for the scenario.
/// With `text`, no file is read, and `path` only names it.
Sweep read_sweep(const std::filesystem::path& path, const std::vector<std::string>& overrides,
                 const std::optional<std::string>& text = {});

}  // namespace ramulus::batch
