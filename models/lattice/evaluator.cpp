#include "models/lattice/evaluator.hpp"

#include <algorithm>
#include <boost/align/aligned_allocator.hpp>
#include <map>

#include "sim/vector_dispatch.hpp"

// Highway compiles the part between its namespace macros once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/lattice/evaluator.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ramulus::lattice::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A lane is a row, and a tile has enough vectors of them to hide the latency of an addition.
constexpr hn::ScalableTag<double> doubles;
constexpr std::size_t lanes = hn::MaxLanes(doubles);
constexpr std::size_t vectors = 8;
constexpr std::size_t tile_rows = lanes * vectors;
using Vector = hn::Vec<decltype(doubles)>;

// Turns some rows into a scaled column for each input.
void load_tile(const double* HWY_RESTRICT rows, std::size_t count, const std::vector<Scale>& scales,
               double* HWY_RESTRICT tile) {
  const std::size_t inputs = scales.size();
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t input = 0; input < inputs; ++input) tile[input * tile_rows + row] = *rows++;
  }
  const Vector largest = hn::Set(doubles, Scale::largest);
  for (const Scale& scale : scales) {
    for (std::size_t v = 0; v < vectors; ++v, tile += lanes) {
      const Vector x = hn::Sub(hn::Load(doubles, tile), hn::Set(doubles, scale.centre));
      const Vector scaled = hn::Mul(x, hn::Set(doubles, scale.factor));
      hn::Store(hn::Min(hn::Max(scaled, hn::Neg(largest)), largest), doubles, tile);
    }
  }
}

// Without fused multiply-adds, so that every processor rounds as the event engine does.
HWY_INLINE void evaluate(const Evaluator::Sum& sum, double* tile, Vector* HWY_RESTRICT values) {
  double* shelf = tile + sum.shelf.value_or(0) * tile_rows;
  if (sum.terms.empty()) {
    for (std::size_t v = 0; v < vectors; ++v) values[v] = hn::Load(doubles, shelf + v * lanes);
    return;
  }
  for (std::size_t v = 0; v < vectors; ++v) values[v] = hn::Set(doubles, sum.of_weights);
  for (const Evaluator::Term& term : sum.terms) {
    const Vector spikes = hn::Set(doubles, term.spikes);
    const double* column = tile + term.input * tile_rows;
    for (std::size_t v = 0; v < vectors; ++v)
      values[v] = hn::Add(values[v], hn::Mul(spikes, hn::Load(doubles, column + v * lanes)));
  }
  if (!sum.shelf) return;
  for (std::size_t v = 0; v < vectors; ++v) hn::Store(hn::Neg(values[v]), doubles, shelf + v * lanes);
}

template <class Part>
HWY_INLINE void evaluate(const Evaluator::Minimum<Part>& minimum, double* tile, Vector* HWY_RESTRICT values) {
  for (std::size_t v = 0; v < vectors; ++v) values[v] = hn::Set(doubles, silent);
  for (const Part& part : minimum.parts) {
    Vector of_part[vectors];
    evaluate(part, tile, of_part);
    for (std::size_t v = 0; v < vectors; ++v) values[v] = hn::Min(values[v], of_part[v]);
  }
  if (minimum.sign > 0 || minimum.parts.empty()) return;
  for (std::size_t v = 0; v < vectors; ++v) values[v] = hn::Neg(values[v]);
}

// A tile has a column for each input, and then one for each shelf.
void evaluate_rows(const Evaluator::Neurons& neurons, std::size_t shelves, const std::vector<Scale>& scales,
                   const double* rows, std::size_t count, double* values) {
  std::vector<double, boost::alignment::aligned_allocator<double, 64>> tile((scales.size() + shelves) *
                                                                            tile_rows);
  for (std::size_t first = 0; first < count; first += tile_rows) {
    const std::size_t filled = std::min(tile_rows, count - first);
    load_tile(rows + first * scales.size(), filled, scales, tile.data());
    for (std::size_t neuron = 0; neuron < neurons.size(); ++neuron) {
      Vector of_neuron[vectors];
      evaluate(neurons[neuron], tile.data(), of_neuron);
      HWY_ALIGN double column[tile_rows];
      for (std::size_t v = 0; v < vectors; ++v) hn::Store(of_neuron[v], doubles, column + v * lanes);
      for (std::size_t row = 0; row < filled; ++row)
        values[(first + row) * neurons.size() + neuron] = column[row];
    }
  }
}

}  // namespace ramulus::lattice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ramulus::lattice {
namespace {

void add_sums(const Spine& spine, const Circuit& circuit, std::vector<Evaluator::Sum>& sums) {
  const auto add = [&](const std::vector<std::uint32_t>& counts) {
    Evaluator::Sum sum;
    for (const Fibre& fibre : spine.fibres) {
      if (counts[fibre.input] == 0) continue;
      const double spikes = fibre.sign * static_cast<double>(counts[fibre.input]);
      sum.of_weights += spikes * fibre.weight;
      sum.terms.push_back({fibre.input, spikes});
    }
    if (!sum.terms.empty()) sums.push_back(std::move(sum));
  };
  if (spine.subintervals.empty()) std::ranges::for_each(circuit.counts, add);
  for (const std::uint32_t subinterval : spine.subintervals) add(circuit.counts[subinterval]);
}

std::vector<double> key_of(const Evaluator::Sum& sum, double sign) {
  std::vector<double> key = {sign * sum.of_weights};
  for (const auto& [input, spikes] : sum.terms)
    key.insert(key.end(), {static_cast<double>(input), sign * spikes});
  return key;
}

}  // namespace

Evaluator::Evaluator(const Circuit& circuit, std::vector<Scale> scales) : scales_(std::move(scales)) {
  for (const Neuron& neuron : circuit.neurons) {
    neurons_.push_back({neuron.sign, {}});
    for (const Dendrite& dendrite : neuron.dendrites) {
      Minimum<Sum> minimum{dendrite.sign, {}};
      for (const Spine& spine : dendrite.spines) add_sums(spine, circuit, minimum.parts);
      if (!minimum.parts.empty()) neurons_.back().parts.push_back(std::move(minimum));
    }
  }
  share_opposites();
}

void Evaluator::share_opposites() {
  constexpr std::size_t fewest_terms = 3;  // Fewer are as quickly summed again.
  std::map<std::vector<double>, Sum*> earlier;
  const auto share = [&](Sum& sum) {
    if (sum.terms.size() < fewest_terms) return;
    const auto opposite = earlier.find(key_of(sum, -1));
    if (opposite == earlier.end()) {
      earlier.emplace(key_of(sum, 1), &sum);
      return;
    }
    if (!opposite->second->shelf) opposite->second->shelf = scales_.size() + shelves_++;
    sum = {0, {}, opposite->second->shelf};
  };
  for (auto& neuron : neurons_) {
    for (auto& dendrite : neuron.parts) std::ranges::for_each(dendrite.parts, share);
  }
}

void Evaluator::evaluate(std::span<const double> rows, std::span<double> values) const {
  RAMULUS_VECTORISED(evaluate_rows)(neurons_, shelves_, scales_, rows.data(), rows.size() / scales_.size(),
                                    values.data());
}

}  // namespace ramulus::lattice
#endif
