#pragma once

#include <string>

namespace ramulus {

std::string program_version();

// Results are bit-identical for one build on one class of CPU, so files record both.

/// The compiler and the build type.
std::string build_description();
/// The architecture and the best vector instructions that this machine offers to the build.
std::string cpu_class();

}  // namespace ramulus
