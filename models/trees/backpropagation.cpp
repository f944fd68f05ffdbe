#include "models/trees/rules.hpp"

namespace ramulus::trees {
namespace {

class Backpropagation final : public Rule {
 public:
  Backpropagation(Model& model, Pass& pass, const Training& training, Random random)
      : model_(model),
        pass_(pass),
        training_(training),
        optimiser_(model, training.descent, random),
        level_totals_(model.layers[0].end) {
    if (training.amp1 != 0) pass.keep_levels();
  }

  Score learn(std::span<const Showing> batch, std::size_t seen, double pace) override {
    if (seen == 0) std::ranges::fill(level_totals_, 0);
    if (seen == 0) set_offsets(1);
    Objective objective{
        training_.loss, training_.sums_gradients ? 1 : 1 / static_cast<float>(batch.size()), {}};
    if (training_.by_output) objective.only_output = 0;
    const Score score = update(batch, objective, pace);
    pass_.add_levels(level_totals_);
    while (objective.only_output && ++*objective.only_output < model_.classes) update(batch, objective, pace);
    set_offsets(seen + batch.size());
    return score;
  }

  void archive(const Archive& state) override {
    optimiser_.archive(state);
    archive_numbers(state.table("level_totals"), level_totals_);
  }

 private:
  Score update(std::span<const Showing> batch, const Objective& objective, double pace) {
    optimiser_.begin(pace);
    return pass_.descend(batch, objective, training_.learns,
                         [this](auto... gradient) { optimiser_.change(gradient...); });
  }

  void set_offsets(std::size_t seen) {
    if (training_.amp1 == 0) return;
    for (std::size_t unit = 0; unit < level_totals_.size(); ++unit)
      model_.offsets[unit] =
          static_cast<float>(training_.amp1 * level_totals_[unit] / static_cast<double>(seen));
  }

  Model& model_;
  Pass& pass_;
  const Training& training_;
  Optimiser optimiser_;
  std::vector<double> level_totals_;  // Of the first layer, in this epoch.
};

}  // namespace

std::unique_ptr<Rule> backpropagation(Model& model, Pass& pass, const Training& training, Random random) {
  return std::make_unique<Backpropagation>(model, pass, training, random);
}

}  // namespace ramulus::trees
