#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "sim/random.hpp"

namespace ramulus::trees {

/// Examples pass through a network this many at a time, one to each vector lane.
inline constexpr std::size_t tile = 16;

/// One signal, for each example of a tile.
struct alignas(64) Row : std::array<float, tile> {};

inline constexpr std::size_t most_inputs = 65'535;

/// Labelled images, or the rows of a table.
struct Examples {
  /// One example after another. Pixels stay bytes, since fetching them is much of a small tree's work.
  using Numbers = std::variant<std::vector<std::uint8_t>, std::vector<float>>;
  /// What gives one example a mean of 0 and a deviation of 1. A blank one becomes all zero.
  struct Standard {
    float mean = 0;
    float factor = 1;
  };

  Examples(Numbers numbers, std::vector<std::uint32_t> classes, std::size_t image_width);

  Numbers values;
  std::vector<std::uint32_t> labels;  ///< At least one.
  std::size_t width;                  ///< Of an image in pixels, or 0 if they are not images.
  std::size_t inputs = 0;
  std::vector<Standard> standards;
};

/// Some examples, by index.
struct Subset {
  std::shared_ptr<const Examples> examples;
  std::vector<std::uint32_t> rows;

  static Subset all_of(std::shared_ptr<const Examples> examples);
  [[nodiscard]] std::size_t size() const { return rows.size(); }
  [[nodiscard]] std::uint32_t label(std::size_t index) const { return examples->labels[rows[index]]; }
  [[nodiscard]] std::vector<std::size_t> class_sizes(std::size_t classes) const;

  /// Takes `count` out: the same share of each class, and the last of them. No class loses its only
  /// remaining example while another can spare one.
  Subset split_off(std::size_t count, std::size_t classes);
  /// Keeps so many, from every class: the first rows of a sorted table would be all of one.
  void keep(std::size_t count, std::size_t classes) { split_off(size() - count, classes); }
  /// This many of each class. A smaller draw is part of a larger one.
  [[nodiscard]] Subset draw(std::size_t per_class, std::size_t classes, Random random) const;
};

void shuffle(std::span<std::uint32_t> items, RandomStream draws);

/// Turns values into inputs: `value * factor + shift`, after each example is standardised if that is asked.
struct Scaling {
  bool by_example = true;
  std::vector<float> factors;  ///< 0 for an input that is the same in all training examples.
  std::vector<float> shifts;

  /// Unless it is by example, each input gets mean 0 and deviation 1 over the training set.
  static Scaling fit(const Subset& training, bool by_example);
  /// The inputs that are not set to zero.
  [[nodiscard]] std::vector<std::uint32_t> live_inputs() const;
};

/// An example, with its image moved by some pixels.
struct Showing {
  std::uint32_t row = 0;
  int right = 0;
  int down = 0;
};

/// Fills a row for each input from the first tile of `shown`. Spare lanes repeat the last example.
void load_tile(const Examples& examples, const Scaling& scaling, std::span<const Showing> shown, Row* inputs);

}  // namespace ramulus::trees
