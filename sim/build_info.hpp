#pragma once

#include <string>

namespace ramulus {

std::string program_version();

/// The version, the build, and a hash of the sources and options. It changes with any rebuild that could
/// change a result, and not with the place of the build.
std::string program_identity();

// Results are bit-identical for one build on one class of CPU, so files record both.

/// The compiler and the build type.
std::string build_description();
/// The architecture, and whether it has AVX2. AVX-512 gives the same results, and so is not told apart.
std::string cpu_class();

}  // namespace ramulus
