#include "analysis/run_reader.hpp"

#include "analysis/file_kind.hpp"
#include "analysis/run_schema.hpp"

namespace ramulus {
namespace {

template <class T>
T root_attribute(const hdf5::Reader& file, const std::string& name) {
  const auto value = file.attribute<T>("/", name);
  if (!value) file.refuse("the run file is damaged: it has no attribute " + name);
  return *value;
}

}  // namespace

hdf5::Reader open_run_file(const std::filesystem::path& path) {
  hdf5::Reader file(path);
  require_kind(file, run_file);
  return file;
}

RunSummary read_run_summary(const std::filesystem::path& path) {
  const hdf5::Reader file = open_run_file(path);
  return {.summary_json = file.text(run_schema::summary),
          .finished = root_attribute<std::uint32_t>(file, run_schema::finished) != 0,
          .seed = root_attribute<std::uint64_t>(file, run_schema::seed),
          .program_version = root_attribute<std::string>(file, run_schema::program_version),
          .scenario_toml = file.text(run_schema::scenario)};
}

}  // namespace ramulus
