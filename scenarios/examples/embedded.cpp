#include "scenarios/examples/embedded.hpp"

namespace ramulus {

std::span<const ExampleFile> embedded_examples() {
  static const ExampleFile files[] = {
#include "example_files.inc"  // cmake/examples.cmake writes an #embed for each file.
  };
  return files;
}

}  // namespace ramulus
