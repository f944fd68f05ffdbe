#include "sim/archive.hpp"

#include <fmt/format.h>

namespace ramulus {

Fields::Fields(const Context& context, std::string path) : context_(context), path_(std::move(path)) {
  if (!loading()) return;
  const auto found = context.from->find(path_);
  if (found == context.from->end() || found->second.empty()) return;
  loaded_ = &found->second;
  rows_ = loaded_->begin()->second.size();
  for (const auto& [name, column] : *loaded_) require(column.size() == rows_, "its columns differ in length");
}

Fields& Fields::next() {
  require(loaded_ == nullptr || rows_begun_ < rows_, "it ends too early");
  ++rows_begun_;
  field_ = 0;
  return *this;
}

void Fields::number(const char* name, std::optional<double>& value, const char* units) {
  double stored = value.value_or(std::numeric_limits<double>::quiet_NaN());
  transfer(name, units, stored);
  if (!loading()) return;
  if (std::isinf(stored)) refuse(std::string(name) + " is not finite");
  value = std::isnan(stored) ? std::nullopt : std::optional(stored);
}

Fields::Slot Fields::find(const char* name, SavedColumn empty) {
  if (!loading()) {
    return {name, &(*context_.into)[path_].try_emplace(name, std::move(empty)).first->second.values, nullptr};
  }
  asked_.insert(name);
  if (loaded_ == nullptr || !loaded_->contains(name)) return {name};
  const SavedColumn& column = loaded_->at(name);
  if (column.values.index() != empty.values.index()) refuse(fmt::format("{} has the wrong type", name));
  if (column.units != empty.units)
    refuse(fmt::format("{} is in '{}', not in '{}'", name, column.units, empty.units));
  return {name, nullptr, &column.values};
}

std::size_t Fields::rows_before(std::optional<std::int64_t> end_cell) const {
  if (loaded_ == nullptr) return 0;
  if (!end_cell) return rows_ - rows_begun_;
  const auto column = loaded_->find("cell");
  const auto* cells =
      column == loaded_->end() ? nullptr : std::get_if<std::vector<std::int64_t>>(&column->second.values);
  if (cells == nullptr) refuse("it does not say whose its rows are");
  std::size_t end = rows_begun_;
  while (end < rows_ && (*cells)[end] < *end_cell) ++end;
  return end - rows_begun_;
}

void Fields::check(const char* name, std::int64_t value, Bounds bounds) const {
  if (value >= bounds.low && value <= bounds.high) return;
  refuse(fmt::format("{} is {}, and must be from {} to {}", name, value, bounds.low, bounds.high));
}

void Fields::finish() const {
  if (loaded_ == nullptr) return;
  require(rows_begun_ == rows_, "the rows that follow have no place in the model");
  for (const auto& [name, column] : *loaded_) {
    if (rows_ > 0 && !asked_.contains(name)) refuse(fmt::format("this program knows no column {}", name));
  }
}

void Fields::refuse(std::string_view fault) const {
  const std::string row = rows_begun_ == 0 ? "" : fmt::format(", row {}", rows_begun_ - 1);
  throw InputError({context_.file}, fmt::format("the checkpoint is damaged: in {}{}, {}", path_, row, fault));
}

Archive Archive::saving(SavedState& into) {
  auto shared = std::make_shared<Shared>();
  shared->context.into = &into;
  return {shared, ""};
}

Archive Archive::loading(const SavedState& from, std::string file) {
  auto shared = std::make_shared<Shared>();
  shared->context.from = &from;
  shared->context.file = std::move(file);
  return {shared, ""};
}

Fields& Archive::table(const std::string& name) const {
  const std::string path = prefix_ + name;
  return shared_->tables.try_emplace(path, shared_->context, path).first->second;
}

void Archive::finish() const {
  for (const auto& [path, table] : shared_->tables) table.finish();
}

}  // namespace ramulus
