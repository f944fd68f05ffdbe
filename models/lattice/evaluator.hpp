#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/lattice/neuron.hpp"
#include "models/lattice/samples.hpp"

namespace ramulus::lattice {

/// Computes directly, for many rows at once, exactly the values that a circuit gives when its spikes arrive
/// as counted.
class Evaluator {
 public:
  /// There is a scale for each input.
  Evaluator(const Circuit& circuit, std::vector<Scale> scales);

  /// `rows` has a value for each input, row after row. `values` gets one for each neuron, row after row.
  void evaluate(std::span<const double> rows, std::span<double> values) const;

  struct Term {
    std::size_t input = 0;
    double spikes = 0;  ///< Signed.
  };
  /// One spine in one sub-interval.
  struct Sum {
    double of_weights = 0;
    std::vector<Term> terms;
    /// Two classes often share a face. The first sum leaves its opposite here for the second, which has no
    /// terms.
    std::optional<std::size_t> shelf;
  };
  template <class Part>
  struct Minimum {
    int sign = 1;
    std::vector<Part> parts;  ///< Only those that are not silent.
  };
  using Neurons = std::vector<Minimum<Minimum<Sum>>>;

 private:
  void share_opposites();

  Neurons neurons_;
  std::size_t shelves_ = 0;
  std::vector<Scale> scales_;
};

}  // namespace ramulus::lattice
