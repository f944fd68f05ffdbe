#pragma once

// Private to this folder, which alone sees toml++.

#include <toml++/toml.h>

#include <filesystem>
#include <future>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/errors.hpp"

namespace ramulus {

/// What has been asked of one table.
struct TableState {
  toml::table* table = nullptr;
  std::string prefix;  ///< Its dotted key and a dot; empty for the root.
  std::set<std::string, std::less<>> asked;
  toml::table filled_in;  ///< Defaults, and paths made absolute.
  bool is_overlay = false;
};

struct Document {
  std::filesystem::path path;
  toml::table root;
  std::map<const toml::table*, TableState> tables;
  std::map<std::string, std::string> overrides;            ///< By dotted key, the option that set it.
  std::map<std::string, std::filesystem::path> file_keys;  ///< By dotted key, the input file that it names.
  std::map<std::filesystem::path, std::shared_future<std::string>>
      checksums;  ///< Taken while files are parsed.
  std::vector<std::string> warnings;

  TableState& state_of(toml::table& table, std::string prefix);
  /// The option that set this key or a table above it, or null.
  [[nodiscard]] const std::string* override_of(const std::string& dotted_key) const;
  /// Where `node` stands, whose key this is.
  [[nodiscard]] Location locate(const std::string& dotted_key, const toml::node& node) const;
  [[noreturn]] void refuse_unknown(const TableState& state, const std::string& key) const;
};

}  // namespace ramulus
