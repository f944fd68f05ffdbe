#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/errors.hpp"

namespace ramulus {

/// Saves or loads running state. A class lists its state once, for both directions:
///
///     void archive(Archive& state) { state(level_, queue_); }
class Archive {
 public:
  /// An archive to save into.
  Archive() = default;
  /// An archive to load from.
  explicit Archive(std::vector<std::byte> bytes) : bytes_(std::move(bytes)), loading_(true) {}

  void operator()(auto&... values) { (transfer(values), ...); }

  [[nodiscard]] bool loading() const { return loading_; }
  [[nodiscard]] std::vector<std::byte> take() { return std::move(bytes_); }

 private:
  template <class T>
  void transfer(T& value) {
    if constexpr (requires { value.archive(*this); }) {
      value.archive(*this);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      copy(std::as_writable_bytes(std::span(&value, 1)));
    } else {
      value.resize(transfer_size(value.size()));
      for (auto& element : value) transfer(element);
    }
  }

  template <class Key, class Value>
  void transfer(std::map<Key, Value>& map) {
    std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
    entries.resize(transfer_size(entries.size()));
    for (auto& [key, value] : entries) (*this)(key, value);
    if (loading_) map = {entries.begin(), entries.end()};  // Saving must leave pointers into it valid.
  }

  std::uint64_t transfer_size(std::uint64_t size) {
    transfer(size);
    if (loading_) require(size);
    return size;
  }

  void copy(std::span<std::byte> bytes) {
    if (loading_) {
      require(bytes.size());
      std::ranges::copy(std::span(bytes_).subspan(read_, bytes.size()), bytes.begin());
      read_ += bytes.size();
    } else {
      bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    }
  }

  void require(std::uint64_t bytes) const {
    if (bytes > bytes_.size() - read_) throw RunError("the saved state ends too early");
  }

  std::vector<std::byte> bytes_;
  std::size_t read_ = 0;
  bool loading_ = false;
};

}  // namespace ramulus
