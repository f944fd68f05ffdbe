#include "sim/saved_state.hpp"

#include <algorithm>
#include <span>

namespace ramulus {

std::size_t SavedColumn::size() const {
  return std::visit([](const auto& column) { return column.size(); }, values);
}

bool SavedColumn::operator==(const SavedColumn& other) const {
  if (units != other.units || values.index() != other.values.index()) return false;
  const auto same = [&]<class T>(const std::vector<T>& ours) {
    const auto& theirs = std::get<std::vector<T>>(other.values);
    if constexpr (std::is_floating_point_v<T>) {
      return std::ranges::equal(std::as_bytes(std::span(ours)), std::as_bytes(std::span(theirs)));
    } else {
      return ours == theirs;
    }
  };
  return std::visit(same, values);
}

}  // namespace ramulus
