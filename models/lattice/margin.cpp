#include "models/lattice/margin.hpp"

#include <utility>

namespace ramulus::lattice {
namespace {

double squared(double x) { return x * x; }

// Newton's method. A row is `y * (x - centre, 1)`, and the unknowns are `w` and then `b`.
class MarginProblem {
 public:
  MarginProblem(const Samples& samples, const RowList& above, const RowList& below, double firmness)
      : width_(samples.features + 1),
        firmness_(firmness),
        centre_(mean_of(samples, above.size() < below.size() ? above : below)),
        unknowns_(width_),
        slacks_(above.size() + below.size(), 1) {
    rows_.resize(slacks_.size() * width_);
    auto cell = rows_.begin();
    for (const auto& [rows, side] : {std::pair(&above, 1.0), std::pair(&below, -1.0)}) {
      for (const std::uint32_t index : *rows) {
        const Point x = samples.row(index);
        for (std::size_t i = 0; i < x.size(); ++i) *cell++ = side * (x[i] - centre_[i]);
        *cell++ = side;
      }
    }
  }

  void start_from(const Plane& guess) {
    add_scaled(unknowns_, 1 / guess.margin, guess.normal);
    unknowns_.back() = guess.height(centre_) / guess.margin;
    for (std::size_t index = 0; index < slacks_.size(); ++index) slacks_[index] -= dot(row(index), unknowns_);
  }

  Plane solve() {
    constexpr int most_steps = 50;
    double before = cost();
    for (int step = 0; step < most_steps; ++step) {
      move_along(newton_step());
      const double after = cost();
      if (std::exchange(before, after) - after <= 3e-3 * after) break;
    }
    Plane plane{{unknowns_.begin(), unknowns_.end() - 1}, 0, 0, before};
    if (dot(plane.normal, plane.normal) < 1e-24)
      plane.normal[0] = 1e-12;  // No direction is better than another.
    plane.margin = 1 / normalise(plane.normal);
    plane.offset = unknowns_.back() * plane.margin - dot(plane.normal, centre_);
    return plane;
  }

 private:
  [[nodiscard]] Point row(std::size_t index) const { return {rows_.data() + index * width_, width_}; }

  // The gradient of the penalty on `w`. A trace of one on `b` keeps the Hessian invertible.
  [[nodiscard]] Direction penalised(const Direction& unknowns) const {
    Direction gradient(width_);
    for (std::size_t i = 0; i < width_; ++i) gradient[i] = unknowns[i] * (i + 1 < width_ ? 1 : 1e-6);
    return gradient;
  }

  [[nodiscard]] double cost() const {
    double sum = 0;
    for (const double slack : slacks_) sum += squared(std::max(slack, 0.0));
    return dot(unknowns_, penalised(unknowns_)) / 2 + firmness_ * sum;
  }

  // By conjugate gradients, which need no matrix of features by features.
  [[nodiscard]] Direction newton_step() const {
    constexpr int most_rounds = 30;
    std::vector<Point> active;
    active.reserve(slacks_.size());
    Direction residual(width_);
    add_scaled(residual, -1, penalised(unknowns_));
    for (std::size_t index = 0; index < slacks_.size(); ++index) {
      if (slacks_[index] > 0)
        add_scaled(residual, 2 * firmness_ * slacks_[index], active.emplace_back(row(index)));
    }
    Direction step(width_);
    Direction heading = residual;
    double left = dot(residual, residual);
    const double enough = 1e-2 * left;
    for (int round = 0; round < most_rounds && left > enough; ++round) {
      Direction bent = penalised(heading);
      for (const Point x : active) add_scaled(bent, 2 * firmness_ * dot(x, heading), x);
      const double length = left / dot(heading, bent);
      add_scaled(step, length, heading);
      add_scaled(residual, -length, bent);
      const double before = std::exchange(left, dot(residual, residual));
      for (std::size_t i = 0; i < width_; ++i) heading[i] = residual[i] + left / before * heading[i];
    }
    return step;
  }

  // Goes to the least cost on the line, again by Newton's method.
  void move_along(const Direction& step) {
    constexpr int most_rounds = 12;
    const double stiffness = dot(step, penalised(step));
    if (stiffness == 0) return;
    const double pull = dot(unknowns_, penalised(step));
    std::vector<double> gains(slacks_.size());
    for (std::size_t index = 0; index < gains.size(); ++index) gains[index] = dot(row(index), step);
    double length = 1;
    for (int round = 0; round < most_rounds; ++round) {
      double slope = 0;
      double curvature = 0;
      for (std::size_t index = 0; index < gains.size(); ++index) {
        const double slack = slacks_[index] - length * gains[index];
        const double gain = gains[index] * static_cast<double>(slack > 0);
        slope -= slack * gain;
        curvature += gain * gain;
      }
      const double change =
          (pull + length * stiffness + 2 * firmness_ * slope) / (stiffness + 2 * firmness_ * curvature);
      length -= change;
      if (std::abs(change) < 1e-2 * length) break;
    }
    add_scaled(unknowns_, length, step);
    add_scaled(slacks_, -length, gains);
  }

  std::size_t width_;
  double firmness_;
  Direction centre_;
  std::vector<double> rows_;
  Direction unknowns_;
  std::vector<double> slacks_;
};

// How far the rows reach into their margins, squared and summed.
double intrusion(const Plane& plane, const Samples& samples, const RowList& rows, double side) {
  double sum = 0;
  for (const auto row : rows)
    sum += squared(std::max(0.0, plane.margin - side * plane.height(samples.row(row))));
  return sum;
}

}  // namespace

Plane separate(const Samples& samples, const RowList& above, const RowList& below, double firmness,
               const Plane* guess) {
  MarginProblem problem(samples, above, below, firmness);
  if (guess != nullptr) problem.start_from(*guess);
  return problem.solve();
}

Face round_plane(const Plane& plane, const Samples& samples, const RowList& above, const RowList& below,
                 int most_spikes) {
  RowList support;
  for (const auto& [rows, side] : {std::pair(&above, 1.0), std::pair(&below, -1.0)}) {
    for (const std::uint32_t row : *rows) {
      if (side * plane.height(samples.row(row)) < plane.margin) support.push_back(row);
    }
  }
  Direction pivot = mean_of(samples, support);
  add_scaled(pivot, -plane.height(pivot), plane.normal);

  // Normals of nearly one length keep the values of different neurons comparable.
  constexpr int roundings = 16;
  Direction best;
  double least = 0;
  for (int attempt = 0; attempt < roundings; ++attempt) {
    const Direction spikes = round_to_spikes(plane.normal, most_spikes * (1 - 0.008 * attempt));
    Plane rounded{spikes, 0, plane.margin};
    normalise(rounded.normal);
    rounded.offset = -dot(rounded.normal, pivot);
    const double cost = intrusion(rounded, samples, above, 1) + intrusion(rounded, samples, below, -1);
    if (best.empty() || cost < least) {
      best = spikes;
      least = cost;
    }
  }
  return face_through(pivot, best);
}

}  // namespace ramulus::lattice
