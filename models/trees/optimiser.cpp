#include "models/trees/optimiser.hpp"

#include "sim/vector_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/trees/optimiser.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ramulus::trees::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Kingma and Ba's β₂ and ε.
constexpr float square_memory = 0.999F;
constexpr float least_root = 1e-8F;

// The first two turn gradients into changes.

void momentum_changes(float step, float momentum, float* HWY_RESTRICT velocities, std::span<float> changes) {
  for (float& change : changes) {
    change = momentum * *velocities - step * change;
    *velocities++ = change;
  }
}

void adam_changes(float step, float momentum, float square_scale, float* means, float* squares,
                  std::span<float> changes) {
  std::size_t i = 0;
  const auto take = [&](auto tag) {
    const auto all = [&](float value) { return hn::Set(tag, value); };
    for (; i + hn::Lanes(tag) <= changes.size(); i += hn::Lanes(tag)) {
      const auto gradient = hn::LoadU(tag, &changes[i]);
      const auto mean = all(momentum) * hn::LoadU(tag, means + i) + all(1 - momentum) * gradient;
      const auto square =
          all(square_memory) * hn::LoadU(tag, squares + i) + all(1 - square_memory) * gradient * gradient;
      hn::StoreU(mean, tag, means + i);
      hn::StoreU(square, tag, squares + i);
      hn::StoreU(all(-step) * mean / (hn::Sqrt(all(square_scale) * square) + all(least_root)), tag,
                 &changes[i]);
    }
  };
  take(hn::ScalableTag<float>());
  take(hn::CappedTag<float, 1>());
}

void apply_changes(float kept, const float* HWY_RESTRICT changes, std::span<float> values) {
  for (float& value : values) value = kept * value + *changes++;
}

}  // namespace ramulus::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ramulus::trees {

void apply_changes(float kept, const float* changes, std::span<float> values) {
  RAMULUS_VECTORISED(apply_changes)(kept, changes, values);
}

Optimiser::Optimiser(Model& model, const Descent& descent, Random random)
    : model_(model), descent_(descent), noise_(random), velocities_(model.zeros()) {
  if (descent.method == Descent::Method::adam) squares_ = model.zeros();
}

void Optimiser::begin(double pace) {
  const auto updates = static_cast<double>(++updates_);
  const bool adam = descent_.method == Descent::Method::adam;
  // Adam's averages start from 0, which these two make up for.
  step_ = static_cast<float>(pace * descent_.step / (adam ? 1 - std::pow(descent_.momentum, updates) : 1));
  square_scale_ = static_cast<float>(1 / (1 - std::pow(HWY_NAMESPACE::square_memory, updates)));
  kept_ = static_cast<float>(1 - pace * descent_.decay);
}

void Optimiser::change(Part part, std::size_t first, std::span<float> gradient) {
  const auto momentum = static_cast<float>(descent_.momentum);
  float* velocities = velocities_[part].data() + first;
  if (descent_.method == Descent::Method::adam) {
    RAMULUS_VECTORISED(adam_changes)(step_, momentum, square_scale_, velocities,
                                     squares_[part].data() + first, gradient);
  } else {
    RAMULUS_VECTORISED(momentum_changes)(step_, momentum, velocities, gradient);
  }
  if (descent_.multiplicative_noise > 0 || descent_.additive_noise > 0) {
    RandomStream draws(noise_.split(updates_).split(static_cast<std::uint64_t>(part)), first);
    for (float& change : gradient) {
      const double deviation = std::hypot(descent_.multiplicative_noise * change, descent_.additive_noise);
      change += static_cast<float>(deviation * draws.normal());
    }
  }
  const bool decays = part != Part::biases && part != Part::amplifiers;
  apply_changes(decays ? kept_ : 1, gradient.data(),
                std::span(model_.values[part]).subspan(first, gradient.size()));
}

}  // namespace ramulus::trees
#endif
