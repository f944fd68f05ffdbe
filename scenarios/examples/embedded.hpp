#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace ramulus {

struct ExampleFile {
  ExampleFile(std::string_view name, std::initializer_list<unsigned char> content)
      : path(name), bytes(content.begin(), content.end()) {}

  std::string_view path;  ///< Relative to this folder.
  std::string bytes;
};

/// The scenarios and data of this folder, as they were when the program was built.
std::span<const ExampleFile> embedded_examples();

}  // namespace ramulus
