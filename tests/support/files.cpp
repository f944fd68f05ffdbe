#include "tests/support/files.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

namespace ramulus::test {

std::filesystem::path source_file(const std::string& relative) {
  return std::filesystem::path(RAMULUS_SOURCE_DIR) / relative;
}

std::optional<std::filesystem::path> shared_file(const std::string& relative) {
  auto path = source_file("../shared/data/" + relative);
  if (std::filesystem::exists(path)) return path;
  fmt::print("SKIPPED: needs ../shared/data/{}\n", relative);
  return std::nullopt;
}

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "ramulus-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  folder_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::filesystem::path Scratch::write(const std::string& name, std::string_view content) const {
  std::ofstream(folder_ / name, std::ios::binary) << content;
  return folder_ / name;
}

}  // namespace ramulus::test
