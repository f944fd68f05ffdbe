#include "tests/validation/runs.hpp"

#include <fmt/format.h>

namespace ramulus::test {
namespace {

std::vector<std::string> values_of(const hdf5::Reader& file, const std::string& dataset) {
  if (file.shape(dataset).empty()) return {file.text(dataset)};
  try {
    std::vector<std::string> values;
    for (const double value : file.read<double>(dataset)) values.push_back(fmt::format("{}", value));
    return values;
  } catch (const InputError&) {
    return file.read<std::string>(dataset);
  }
}

}  // namespace

Recorded::Contents Recorded::contents(const std::string& group) const {
  Contents all;
  for (const std::string& child : file.children(group.empty() ? "/" : group)) {
    const std::string path = fmt::format("{}/{}", group, child);
    if (path == "/provenance") continue;
    if (file.is_group(path)) {
      all.merge(contents(path));
    } else {
      all[path] = values_of(file, path);
    }
  }
  return all;
}

std::string differences(const Recorded::Contents& first, const Recorded::Contents& other) {
  std::string names;
  for (const auto& [name, values] : first) {
    if (!other.contains(name) || other.at(name) != values) names += name + "\n";
  }
  for (const auto& [name, values] : other) {
    if (!first.contains(name)) names += name + "\n";
  }
  return names;
}

}  // namespace ramulus::test
