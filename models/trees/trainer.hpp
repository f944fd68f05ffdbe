#pragma once

#include "models/trees/rules.hpp"

namespace ramulus::trees {

/// Shows a model its training set, batch by batch and epoch by epoch. It can be saved between any batches.
class Trainer {
 public:
  /// All that is passed by reference must outlive it.
  Trainer(Model& model, const Scaling& scaling, const Subset& subset, const Training& training, Random random,
          Team& team);

  /// Learns from one batch. Throws a RunError if training diverges.
  void step();

  [[nodiscard]] std::uint32_t epochs_done() const {
    return static_cast<std::uint32_t>(seen_ / subset_.size());
  }
  [[nodiscard]] bool finished() const { return epochs_done() == training_.epochs; }
  [[nodiscard]] double fraction() const {
    return static_cast<double>(seen_) / static_cast<double>(subset_.size() * training_.epochs);
  }
  /// The means over the examples of the latest epoch, each taken just before it was learned from.
  [[nodiscard]] Score mean_score() const;

  /// With the model.
  void archive(const Archive& state);

 private:
  void draw_order();
  [[nodiscard]] bool is_finite(bool values_too) const;

  Model& model_;
  const Subset& subset_;
  const Training& training_;
  Random random_;
  Pass pass_;
  std::unique_ptr<Rule> rule_;
  std::size_t seen_ = 0;
  Score score_;
  std::vector<Showing> order_;  // Of this epoch.
};

}  // namespace ramulus::trees
