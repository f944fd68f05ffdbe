#pragma once

#include <filesystem>
#include <optional>

namespace ramulus {

/// The processors that this process may use. A scheduler or a container may allow fewer than the machine has.
unsigned usable_cpus();

/// The least quota, in whole processors, of a control group and of those above it up to `root`.
std::optional<unsigned> cpu_quota(const std::filesystem::path& root, std::filesystem::path group);

}  // namespace ramulus
