#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "models/morphology/morphology.hpp"
#include "sim/recorder.hpp"
#include "sim/time.hpp"

namespace ramulus {

struct InputFile {
  std::string path;
  std::string checksum;
};

/// What it takes to repeat a run.
struct Provenance {
  std::string scenario_toml;  ///< Resolved: with overrides applied.
  std::uint64_t seed = 0;
  std::vector<InputFile> inputs;
};

/// The spikes of one population.
class SpikeColumns {
 public:
  SpikeColumns(Recorder& recorder, const std::string& group);

  /// Spikes must come in order of time. `terminal` and `origin` are -1 where there is none.
  void push(Time time, std::uint64_t node_id, int terminal, int origin) {
    if (time < latest_) throw std::invalid_argument("spikes must be recorded in order of time");
    latest_ = time;
    timestamps_.push(to_ms(time));
    node_ids_.push(node_id);
    terminals_.push(terminal);
    origins_.push(origin);
  }

 private:
  Time latest_ = long_ago;
  Column<double> timestamps_;
  Column<std::uint64_t> node_ids_;
  Column<std::int32_t> terminals_;
  Column<std::int32_t> origins_;
};

/// Values sampled at a fixed interval. Each row is a frame: every element of the first node, then of the
/// next.
using Report = Matrix;

/// Streams a run file (docs/run-file.md). What it hands out is valid until `finish`, and follows
/// Recorder's rules on threads and errors. Without `finish` nothing is left behind.
class RunWriter {
 public:
  RunWriter(const std::filesystem::path& path, bool overwrite, const Provenance& provenance);

  /// `T` is double, float, std::string, or an integer of 32 or 64 bits.
  template <class T>
  Column<T> column(const std::string& path, const std::string& units = "") {
    return recorder_.column<T>(path, units);
  }
  Matrix matrix(const std::string& path, std::size_t width, const std::string& units = "") {
    return recorder_.matrix(path, width, units);
  }
  /// An attribute of a column, matrix or group, with a column's choice of `T`.
  template <class T>
  void attribute(const std::string& path, const std::string& name, const T& value) {
    recorder_.attribute(path, name, value);
  }

  SpikeColumns spikes(const std::string& population);

  /// `element_ids` has a list for each node, and at least one element in all. Frame `i` is at `start + i *
  /// step`.
  Report report(const std::string& name, const std::vector<std::uint64_t>& node_ids,
                const std::vector<std::vector<std::uint32_t>>& element_ids, Time start, Time step,
                const std::string& units);

  void write_morphology(const std::string& population, const Morphology& morphology);

  /// Stores the summary and moves the file to its path. `finished` is false for a run that was cut short.
  void finish(std::string_view summary_json, bool finished);

 private:
  struct ReportClock {
    Report frames;
    Column<double> time;
    Time start;
    Time step;
  };

  Recorder recorder_;
  std::vector<ReportClock> report_clocks_;
};

}  // namespace ramulus
