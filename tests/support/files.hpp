#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace ramulus::test {

/// A file of the repository.
std::filesystem::path source_file(const std::string& relative);

/// A file of the real data in ../shared/data. Without it, prints that the test is skipped.
std::optional<std::filesystem::path> shared_file(const std::string& relative);

/// A fresh folder that is removed with this object.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }
  [[nodiscard]] std::filesystem::path write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path folder_;
};

/// The message of the `Error` that `action` throws, or "no error".
template <class Error>
std::string message_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace ramulus::test
