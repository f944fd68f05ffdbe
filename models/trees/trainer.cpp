#include "models/trees/trainer.hpp"

#include <fmt/format.h>

#include <numbers>

namespace ramulus::trees {

Trainer::Trainer(Model& model, const Scaling& scaling, const Subset& subset, const Training& training,
                 Random random, Team& team)
    : model_(model),
      subset_(subset),
      training_(training),
      random_(random),
      pass_(model, scaling, *subset.examples, team),
      rule_(training.rule == Training::Rule::least_action
                ? least_action(model, pass_, training, *subset.examples, team)
                : backpropagation(model, pass_, training, random.split("noise"))) {}

void Trainer::draw_order() {
  std::vector<std::uint32_t> rows = subset_.rows;
  shuffle(rows, RandomStream(random_.split("order"), epochs_done()));
  RandomStream draws(random_.split("shifts"), epochs_done());
  const int reach = training_.shift_pixels;
  const auto shift = [&] { return reach == 0 ? 0 : static_cast<int>(draws.below(2 * reach + 1)) - reach; };
  order_.clear();
  for (const std::uint32_t row : rows) order_.push_back({row, shift(), shift()});
}

void Trainer::step() {
  const std::size_t seen = seen_ % subset_.size();
  if (seen == 0) {
    draw_order();
    score_ = {};
  }
  const auto batch =
      std::span(order_).subspan(seen, std::min<std::size_t>(training_.batch, order_.size() - seen));
  const double pace = training_.step_falls ? (1 + std::cos(std::numbers::pi * fraction())) / 2 : 1;
  score_.add(rule_->learn(batch, seen, pace));
  const bool ends_epoch = seen + batch.size() == order_.size();
  if (!is_finite(ends_epoch)) {
    throw RunError(
        fmt::format("the loss stopped being finite in epoch {}; try a smaller training.step than {:g}",
                    epochs_done() + 1, training_.descent.step));
  }
  seen_ += batch.size();
}

// A sigmoid can hide a weight that has overflowed.
bool Trainer::is_finite(bool values_too) const {
  if (!std::isfinite(score_.loss)) return false;
  return !values_too || std::ranges::all_of(model_.values, [](const std::vector<float>& values) {
    return std::ranges::count_if(values, [](float value) { return !std::isfinite(value); }) == 0;
  });
}

Score Trainer::mean_score() const {
  if (seen_ == 0) return {};
  const auto examples = static_cast<double>((seen_ - 1) % subset_.size() + 1);
  return {score_.loss / examples, score_.wrong / examples};
}

void Trainer::archive(const Archive& state) {
  Fields& row = state.row("progress");
  row.index("examples_seen", seen_, subset_.size() * training_.epochs + 1);
  row.number("epoch_loss", score_.loss);
  row.number("epoch_wrong", score_.wrong);
  model_.archive(state.in("model"));
  rule_->archive(state);
  if (state.loading()) draw_order();
}

}  // namespace ramulus::trees
