#include "sim/cpus.hpp"

#include <doctest/doctest.h>
#include <sched.h>

#include <fstream>

#include "tests/support/files.hpp"

using namespace ramulus;

TEST_CASE("the usable processors are those that the process may run on") {
  cpu_set_t before;
  sched_getaffinity(0, sizeof before, &before);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  CHECK(usable_cpus() == 1);
  sched_setaffinity(0, sizeof before, &before);
}

TEST_CASE("the least quota on the way up from a control group counts, in either version") {
  const test::Scratch scratch;
  const std::filesystem::path root = scratch / "";
  std::filesystem::create_directories(root / "job/step");
  std::ofstream(root / "job/step/cpu.max") << "max 100000\n";
  CHECK_FALSE(cpu_quota(root, "/job/step").has_value());
  std::ofstream(root / "job/cpu.max") << "450000 100000\n";
  CHECK(cpu_quota(root, "/job/step") == 5U);
  std::ofstream(root / "cpu.cfs_quota_us") << "200000\n";
  std::ofstream(root / "cpu.cfs_period_us") << "100000\n";
  CHECK(cpu_quota(root, "/job/step") == 2U);
}
