#include "analysis/batch_statistics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "analysis/batch_table.hpp"
#include "analysis/estimate.hpp"
#include "sim/errors.hpp"

namespace ramulus {
namespace batch {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::vector<std::string>;
using Rows = std::vector<std::size_t>;

// A column as its different values, and for each row the index of its own.
struct Factor {
  const Heading* heading = nullptr;
  std::vector<Json> levels;
  std::vector<std::size_t> level_of;
  std::optional<std::size_t> control;

  template <class T>
  void take(const std::vector<T>& values, const auto& convert) {
    std::map<T, std::size_t> known;
    for (const T& value : values) {
      const auto [place, is_new] = known.try_emplace(value, levels.size());
      level_of.push_back(place->second);
      if (!is_new) continue;
      levels.emplace_back(convert(value));
      if (!heading->control.empty() && fmt::to_string(convert(value)) == heading->control)
        control = place->second;
    }
  }
};

// One measure of a group, by cell. The runs of one cell are not independent, so they count as their mean.
using CellMeans = std::map<std::size_t, double>;

Estimate estimate_of(const CellMeans& cells) {
  std::vector<double> values;
  for (const auto& [cell, value] : cells) values.push_back(value);
  return estimate_mean(values);
}

Json describe(const Estimate& estimate) {
  const auto known = [](double value) { return std::isfinite(value) ? Json(value) : Json(); };
  return {{"n", estimate.n},
          {"mean", known(estimate.mean)},
          {"sd", known(estimate.sd)},
          {"low", known(estimate.mean - estimate.margin)},
          {"high", known(estimate.mean + estimate.margin)}};
}

Json compare(const CellMeans& group, const CellMeans& control) {
  CellMeans differences;
  for (const auto& [cell, value] : group) {
    if (control.contains(cell)) differences[cell] = value - control.at(cell);
  }
  Json json = describe(estimate_of(differences));
  const auto size = group_size_to_tell(estimate_of(group), estimate_of(control));
  json["cells_needed"] = size ? Json(*size) : Json();
  return json;
}

class Statistics {
 public:
  Statistics(const std::filesystem::path& path, const BatchQuery& query)
      : table_(path), rows_(table_.file.shape(dataset_of("status")).at(0)), status_(factor("status")) {
    for (const char* role : roles) {
      if (table_.find(role + std::string(".outcome")) == nullptr) continue;
      Factor outcome = factor(role + std::string(".outcome"));
      if (outcome.levels != std::vector<Json>{""}) outcomes_.emplace_back(role, std::move(outcome));
    }
    for (const std::string& name : parameters_for(query.by)) by_.push_back(factor(name));
    for (const std::string& name : query.measures) require_among(name, "--measure", numeric_measures());
    for (const std::string& name : query.measures.empty() ? usual_measures() : query.measures)
      measures_.emplace_back(name, column<double>(name));
    find_cells();
    for (std::size_t row = 0; row < rows_; ++row) groups_[key_of(row, by_)].push_back(row);
  }

  [[nodiscard]] Json summary() const {
    Rows all(rows_);
    std::iota(all.begin(), all.end(), 0);
    Json json = {{"program", table_.file.attribute<std::string>("/", "program").value_or("")}};
    json.update(counts(all));
    json["by"] = json["measures"] = json["groups"] = Json::array();
    json["control"] = Json::object();
    for (const Factor& factor : by_) {
      json["by"].push_back(factor.heading->name);
      if (factor.control) json["control"][factor.heading->name] = factor.levels[*factor.control];
    }
    for (const auto& [name, values] : measures_) json["measures"].push_back(name);
    for (const auto& [key, rows] : groups_) json["groups"].push_back(describe_group(key, rows));
    json["failures"] = failures();
    return json;
  }

 private:
  using Key = std::vector<std::size_t>;

  template <class T>
  [[nodiscard]] std::vector<T> column(const std::string& name) const {
    std::vector<T> values = table_.file.read<T>(dataset_of(name));
    if (values.size() != rows_) table_.file.refuse("the table is damaged: its columns differ in length");
    return values;
  }

  [[nodiscard]] Factor factor(const std::string& name) const {
    Factor factor;
    factor.heading = table_.find(name);
    if (factor.heading == nullptr) table_.file.refuse("the table is damaged: it has no column " + name);
    const std::string& type = factor.heading->type;
    if (type == "text") factor.take(column<std::string>(name), std::identity());
    if (type == "integer") factor.take(column<std::int64_t>(name), std::identity());
    if (type == "number") factor.take(column<double>(name), std::identity());
    if (type == "flag") factor.take(column<double>(name), [](double value) { return value != 0; });
    if (factor.level_of.size() != rows_)
      table_.file.refuse("the table is damaged: no type is called " + type);
    return factor;
  }

  [[nodiscard]] Names names_where(const auto& holds) const {
    Names names;
    for (const Heading& heading : table_.headings) {
      if (holds(heading)) names.push_back(heading.name);
    }
    return names;
  }

  static void require_among(const std::string& name, const char* option, const Names& names) {
    if (std::ranges::find(names, name) != names.end()) return;
    throw InputError({fmt::format("{} {}", option, name)},
                     fmt::format("must be one of: {}", fmt::join(names, ", ")));
  }

  [[nodiscard]] Names parameters_for(Names asked) const {
    if (asked.empty())
      return names_where([](const Heading& it) { return it.role == parameter_role && it.source != "draw"; });
    Names known = names_where([](const Heading& it) { return it.role == parameter_role; });
    known.insert(known.end(), {"seed", "none"});
    for (const std::string& name : asked) require_among(name, "--by", known);
    std::erase(asked, "none");
    return asked;
  }

  [[nodiscard]] Names numeric_measures() const {
    return names_where([](const Heading& it) { return it.role == measure_role && it.type != "text"; });
  }

  [[nodiscard]] Names usual_measures() const {
    Names names;
    for (const auto& [role, outcome] : outcomes_) names.push_back(role + ".change_mv");
    if (!names.empty()) return names;
    names = names_where([](const Heading& it) {
      return it.role == measure_role && it.type == "number" && it.name != "duration_ms" &&
             it.name.find('.') == std::string::npos;
    });
    names.resize(std::min<std::size_t>(names.size(), 5));
    return names;
  }

  static Key key_of(std::size_t row, const std::vector<Factor>& factors) {
    Key key;
    for (const Factor& factor : factors) key.push_back(factor.level_of[row]);
    return key;
  }

  // A cell is a seed on one of the files that a pattern matched.
  void find_cells() {
    std::vector<Factor> factors;
    const auto tells_cells = [&](const Heading& it) {
      const auto groups = [&](const Factor& factor) { return factor.heading == &it; };
      return it.name == "seed" || (it.source == "files" && std::ranges::none_of(by_, groups));
    };
    for (const std::string& name : names_where(tells_cells)) factors.push_back(factor(name));
    std::map<Key, std::size_t> cells;
    for (std::size_t row = 0; row < rows_; ++row)
      cell_of_.push_back(cells.try_emplace(key_of(row, factors), cells.size()).first->second);
  }

  [[nodiscard]] CellMeans cell_means(const Rows& rows, const std::vector<double>& values) const {
    CellMeans means;
    std::map<std::size_t, double> runs;
    for (const std::size_t row : rows) {
      if (std::isnan(values[row])) continue;
      means[cell_of_[row]] += values[row];
      ++runs[cell_of_[row]];
    }
    for (auto& [cell, sum] : means) sum /= runs[cell];
    return means;
  }

  static std::ptrdiff_t count(const Rows& rows, const Factor& factor, const char* value) {
    const std::size_t level =
        std::find(factor.levels.begin(), factor.levels.end(), value) - factor.levels.begin();
    return std::ranges::count(rows, level, [&](std::size_t row) { return factor.level_of[row]; });
  }

  [[nodiscard]] Json counts(const Rows& rows) const {
    Json json = {{"points", rows.size()}};
    for (const char* status : {"ok", "failed", "missing"}) json[status] = count(rows, status_, status);
    for (const auto& [role, factor] : outcomes_) {
      for (const char* outcome : outcomes::all)
        json["outcomes"][role][outcome] = count(rows, factor, outcome);
    }
    return json;
  }

  [[nodiscard]] Json describe_group(const Key& key, const Rows& rows) const {
    Json json = {{"parameters", Json::object()}};
    Key control_key;
    for (std::size_t index = 0; index < by_.size(); ++index) {
      json["parameters"][by_[index].heading->name] = by_[index].levels[key[index]];
      control_key.push_back(by_[index].control.value_or(key[index]));
    }
    json.update(counts(rows));
    json["measures"] = Json::object();
    for (const auto& [name, values] : measures_) {
      const CellMeans cells = cell_means(rows, values);
      json["measures"][name] = describe(estimate_of(cells));
      if (control_key != key && groups_.contains(control_key))
        json["against_control"][name] = compare(cells, cell_means(groups_.at(control_key), values));
    }
    return json;
  }

  [[nodiscard]] Json failures() const {
    const Factor reasons = factor("reason");
    std::map<std::size_t, Rows> by_reason;
    for (std::size_t row = 0; row < rows_; ++row) {
      if (status_.levels[status_.level_of[row]] == "failed") by_reason[reasons.level_of[row]].push_back(row);
    }
    Json json = Json::array();
    for (const auto& [level, rows] : by_reason)
      json.push_back(
          {{"points", rows.size()}, {"first_point", rows.front()}, {"reason", reasons.levels[level]}});
    return json;
  }

  TableFile table_;
  std::size_t rows_;
  Factor status_;
  std::vector<std::pair<std::string, Factor>> outcomes_;  // By role.
  std::vector<Factor> by_;
  std::vector<std::pair<std::string, std::vector<double>>> measures_;
  std::vector<std::size_t> cell_of_;  // By row.
  std::map<Key, Rows> groups_;
};

}  // namespace
}  // namespace batch

nlohmann::ordered_json summarise_batch(const std::filesystem::path& path, const BatchQuery& query) {
  return batch::Statistics(path, query).summary();
}

}  // namespace ramulus
