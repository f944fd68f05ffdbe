#include "sim/cpus.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <string>

namespace ramulus {

std::optional<unsigned> cpu_quota(const std::filesystem::path& root, std::filesystem::path group) {
  std::optional<unsigned> least;
  for (group = group.relative_path();; group = group.parent_path()) {
    // Version 2 of control groups has both numbers in one file, and version 1 has a file for each.
    const std::filesystem::path folder = root / group;
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) {
      const auto whole = static_cast<unsigned>(std::ceil(quota / period));
      least = std::min(whole, least.value_or(whole));
    }
    if (group.empty()) return least;
  }
}

unsigned usable_cpus() {
  std::array<cpu_set_t, 8> allowed{};  // Room for 8,192.
  sched_getaffinity(0, sizeof allowed, allowed.data());
  auto cpus = static_cast<unsigned>(std::max(CPU_COUNT_S(sizeof allowed, allowed.data()), 1));
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty() || controllers == "cpu" || controllers.starts_with("cpu,"))
      cpus = std::min(cpus, cpu_quota("/sys/fs/cgroup/" + controllers, group).value_or(cpus));
  }
  return cpus;
}

}  // namespace ramulus
