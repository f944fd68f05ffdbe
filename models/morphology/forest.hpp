#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "models/morphology/morphology.hpp"

namespace ramulus {

class CycleError : public MorphologyError {
 public:
  explicit CycleError(std::size_t node) : MorphologyError("the parents form a cycle"), index(node) {}

  std::size_t index;  ///< The lowest node on the cycle.
};

/// The nodes of a forest in depth-first order, where `parents[i]` is the parent of node `i`, or `no_parent`.
/// Roots and siblings are ordered by `comes_first`, and otherwise by index. Does not recurse.
/// Throws CycleError.
std::vector<int> depth_first_order(std::span<const int> parents,
                                   const std::function<bool(int, int)>& comes_first = {});

}  // namespace ramulus
