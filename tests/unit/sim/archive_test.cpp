#include "sim/archive.hpp"

#include <doctest/doctest.h>

#include "tests/support/files.hpp"

using namespace ramulus;

namespace {

struct Dish {
  struct Cell {
    double level_mv = 0;
    Time last_spike = long_ago;
    std::optional<int> waveform;

    bool operator==(const Cell&) const = default;
  };

  std::array<Cell, 2> cells;
  std::map<std::string, std::optional<double>> results;

  bool operator==(const Dish&) const = default;
  void archive(const Archive& state) {
    state.set_now(100);
    Fields& table = state.in("dish").table("cells");
    for (Cell& cell : cells) {
      table.next().number("level", cell.level_mv, "mV");
      table.past("last_spike", cell.last_spike);
      table.integer("waveform", cell.waveform, {0, 3});
    }
    Fields& found = state.table("results");
    found.map(results, [&](std::string& step, std::optional<double>& latency_ms) {
      found.text("step", step);
      found.number("latency", latency_ms, "ms");
    });
  }
};

const Dish example_dish = {{{{-0.1, 7, 2}, {3, long_ago, {}}}}, {{"before", 1.5}, {"after", {}}}};

SavedState saved_dish() {
  Dish dish = example_dish;
  SavedState saved;
  dish.archive(Archive::saving(saved));
  CHECK(dish == example_dish);
  return saved;
}

Dish dish_from(const SavedState& saved) {
  Dish dish = {{{{9, 9, 1}, {9, 9, 1}}}, {{"stale", 9}}};
  const Archive state = Archive::loading(saved, "c.h5");
  dish.archive(state);
  state.finish();
  return dish;
}

using Integers = std::vector<std::int64_t>;

std::string refusal_of(const SavedTable& changes) {
  SavedState saved = saved_dish();
  for (const auto& [name, column] : changes) saved["dish/cells"][name] = column;
  return test::message_of<InputError>([&] { dish_from(saved); });
}

}  // namespace

TEST_CASE("an archive saves named columns with units, and loads what it saved") {
  const SavedState saved = saved_dish();
  CHECK(saved.at("dish/cells").at("level") == SavedColumn{"mV", std::vector{-0.1, 3.0}});
  CHECK(saved.at("dish/cells").at("last_spike") == SavedColumn{"ns", Integers{7, long_ago}});
  CHECK(dish_from(saved) == example_dish);
}

TEST_CASE("a column or a table that an archive lacks leaves the default") {
  SavedState saved = saved_dish();
  saved["dish/cells"].erase("last_spike");
  CHECK(dish_from(saved).cells[0] == Dish::Cell{-0.1, 9, 2});
  saved.erase("dish/cells");
  CHECK(dish_from(saved).cells[0] == Dish::Cell{9, 9, 1});
}

TEST_CASE("an archive refuses what does not fit, and says where") {
  CHECK(refusal_of({{"waveform", {"", Integers{0, 4}}}}) ==
        "c.h5: the checkpoint is damaged: in dish/cells, row 1, waveform is 4, and must be from 0 to 3");
  CHECK(refusal_of({{"last_spike", {"ns", Integers{101, 0}}}}).ends_with("to 100"));
  CHECK(refusal_of({{"level", {"mV", std::vector{0.0, std::nan("")}}}}).ends_with("level is not finite"));
  CHECK(refusal_of({{"level", {"V", std::vector{0.0, 0.0}}}}).ends_with("level is in 'V', not in 'mV'"));
  CHECK(refusal_of({{"level", {"mV", Integers{0, 0}}}}).ends_with("level has the wrong type"));
  CHECK(refusal_of({{"level", {"mV", std::vector{0.0}}}}).ends_with("its columns differ in length"));
  CHECK(refusal_of({{"calcium", {"", Integers{0, 0}}}}).ends_with("knows no column calcium"));
  const auto with_rows = [](std::size_t rows) {
    return refusal_of({{"level", {"mV", std::vector<double>(rows)}},
                       {"last_spike", {"ns", Integers(rows)}},
                       {"waveform", {"", Integers(rows)}}});
  };
  CHECK(with_rows(1).ends_with("it ends too early"));
  CHECK(with_rows(2) == "no error");
  CHECK(with_rows(3).ends_with("have no place in the model"));
}
