#pragma once

#include <functional>
#include <string>

#include "models/trees/examples.hpp"
#include "models/trees/model.hpp"
#include "sim/team.hpp"

namespace ramulus::trees {

/// A soft committee of trained models, often of one: their scores are added.
struct Classifier {
  std::vector<std::string> classes;
  std::vector<std::string> columns;  ///< The names of the inputs, if they came from a table with a header.
  Scaling scaling;
  std::vector<Model> members;
};

/// For each example, a score for each class.
struct Scores {
  std::size_t classes = 0;
  std::vector<double> values;

  [[nodiscard]] std::span<const double> of(std::size_t example) const {
    return std::span(values).subspan(example * classes, classes);
  }
  /// The class with the highest score, and of equal ones the first.
  [[nodiscard]] std::uint32_t prediction(std::size_t example) const {
    return static_cast<std::uint32_t>(std::ranges::max_element(of(example)) - of(example).begin());
  }
  /// The share of wrong predictions. NaN without examples.
  [[nodiscard]] double error(const Subset& subset) const;
};

/// The summed scores of some models. `pause` is called often, and may throw.
Scores score(std::span<const Model> members, const Scaling& scaling, const Subset& subset, Team& team,
             const std::function<void()>& pause);

}  // namespace ramulus::trees
