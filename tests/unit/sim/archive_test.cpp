#include "sim/archive.hpp"

#include <doctest/doctest.h>

#include "tests/support/files.hpp"

using namespace ramulus;

namespace {

struct State {
  double level = 0;
  std::string name;
  std::vector<std::vector<int>> rows;
  std::map<std::string, std::vector<double>> results;

  bool operator==(const State&) const = default;
  void archive(Archive& state) { state(level, name, rows, results); }
};

const State example = {-0.1, "trained", {{1, 2}, {}, {3}}, {{"before", {1.5}}, {"after", {}}}};

std::vector<std::byte> bytes_of(State state) {
  Archive saved;
  saved(state);
  CHECK(state == example);
  return saved.take();
}

State loaded_from(std::vector<std::byte> bytes) {
  State state = {9, "a longer name than was saved", {{9}, {9}, {9}, {9}}, {{"stale", {9}}}};
  Archive loaded(std::move(bytes));
  loaded(state);
  return state;
}

}  // namespace

TEST_CASE("loading an archive replaces nested state with what was saved") {
  CHECK(loaded_from(bytes_of(example)) == example);
}

TEST_CASE("an archive that is cut short anywhere is refused") {
  for (std::vector<std::byte> bytes = bytes_of(example); !bytes.empty();) {
    bytes.pop_back();
    REQUIRE(test::message_of<RunError>([&] { loaded_from(bytes); }) == "the saved state ends too early");
  }
}

TEST_CASE("an archive with an impossible length is refused before anything is allocated") {
  std::vector<std::byte> bytes = bytes_of(example);
  std::fill_n(bytes.begin() + sizeof(double), sizeof(std::uint64_t), std::byte{0x7F});
  CHECK(test::message_of<RunError>([&] { loaded_from(bytes); }) == "the saved state ends too early");
}
