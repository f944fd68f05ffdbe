#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace ramulus {

struct SavedColumn {
  using Values = std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<float>,
                              std::vector<std::string>>;

  std::string units;
  Values values;

  [[nodiscard]] std::size_t size() const;
  /// Numbers are compared bit by bit, so NaN equals NaN.
  bool operator==(const SavedColumn& other) const;
};

/// Columns of one length, by name.
using SavedTable = std::map<std::string, SavedColumn>;

/// Tables by their paths, such as "populations/cells/segments". A table without rows is left out.
using SavedState = std::map<std::string, SavedTable>;

}  // namespace ramulus
