#pragma once

#include <memory>

#include "models/trees/optimiser.hpp"
#include "models/trees/pass.hpp"

namespace ramulus::trees {

struct Training {
  enum class Rule : std::uint8_t { backpropagation, least_action };

  Rule rule = Rule::backpropagation;
  std::uint32_t epochs = 20;
  std::uint32_t batch = 200;
  Descent descent;
  bool step_falls = true;  ///< Along half a cosine, to 0 at the end.
  int shift_pixels = 0;    ///< Each showing moves an image up to this far along each axis.

  // Of backpropagation.
  Loss loss = Loss::cross_entropy;
  bool sums_gradients = false;  ///< Over a batch, in place of their mean.
  bool by_output = false;       ///< An update for each output's error in turn.
  ByPart<bool> learns{true, true, true, true, false};
  double amp1 = 0;  ///< The share of its running mean that is taken off each level of the first layer.

  /// Of least action: a class learns while fewer of its perceptrons than this are right.
  std::uint32_t quorum = 5;
};

/// A way to learn from a batch.
class Rule {
 public:
  Rule() = default;
  Rule(const Rule&) = delete;
  Rule& operator=(const Rule&) = delete;
  virtual ~Rule() = default;

  /// `seen` examples of this epoch came before. `pace` is the share of the full step to take.
  virtual Score learn(std::span<const Showing> batch, std::size_t seen, double pace) = 0;
  virtual void archive(const Archive& /*state*/) {}
};

/// The model, the pass and the training must outlive these.
std::unique_ptr<Rule> backpropagation(Model& model, Pass& pass, const Training& training, Random random);
/// The model is one layer of perceptrons. The loss counts the updates, and no result depends on the batch.
std::unique_ptr<Rule> least_action(Model& model, Pass& pass, const Training& training,
                                   const Examples& examples, Team& team);

}  // namespace ramulus::trees
