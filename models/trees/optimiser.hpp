#pragma once

#include "models/trees/model.hpp"
#include "sim/random.hpp"

namespace ramulus::trees {

struct Descent {
  enum class Method : std::uint8_t { adam, momentum };

  Method method = Method::adam;
  double step = 0.01;     ///< The paper's η.
  double momentum = 0.9;  ///< Its μ, or Adam's β₁.
  double decay = 0;       ///< Its α: the share that each weight loses in an update.
  /// The deviations of Gaussian noise on each change: as a share of it, and added to it.
  double multiplicative_noise = 0;
  double additive_noise = 0;
};

/// Each value becomes `kept` times itself, plus its change.
void apply_changes(float kept, const float* changes, std::span<float> values);

/// Turns gradients into changes of a model's values.
class Optimiser {
 public:
  /// The model must outlive it.
  Optimiser(Model& model, const Descent& descent, Random random);

  /// Begins an update, whose step and decay are `pace` times the full ones.
  void begin(double pace);
  /// Changes the values from `first` on, and overwrites the gradient. Threads may change different values.
  void change(Part part, std::size_t first, std::span<float> gradient);

  void archive(const Archive& state) {
    state.row("optimiser").count("updates", updates_);
    archive_values(state.in("velocities"), velocities_);
    archive_values(state.in("squares"), squares_);
  }

 private:
  Model& model_;
  Descent descent_;
  Random noise_;
  std::uint64_t updates_ = 0;
  Values velocities_;
  Values squares_;  // Adam's.
  float step_ = 0;
  float square_scale_ = 1;
  float kept_ = 1;
};

}  // namespace ramulus::trees
