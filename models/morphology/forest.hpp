#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <utility>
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

/// Puts nodes that have a `parent` index into depth-first order, and renumbers their parents to match.
/// Returns the index that each had before.
template <class Node>
std::vector<int> sort_depth_first(std::vector<Node>& nodes,
                                  const std::function<bool(int, int)>& comes_first = {}) {
  std::vector<int> parents;
  parents.reserve(nodes.size());
  for (const Node& node : nodes) parents.push_back(node.parent);
  std::vector<int> order = depth_first_order(parents, comes_first);

  std::vector<int> new_index(nodes.size());
  std::vector<Node> sorted;
  sorted.reserve(nodes.size());
  for (const int old_index : order) {
    new_index[old_index] = static_cast<int>(sorted.size());
    Node& node = sorted.emplace_back(std::move(nodes[old_index]));
    if (node.parent != no_parent) node.parent = new_index[node.parent];
  }
  nodes = std::move(sorted);
  return order;
}

}  // namespace ramulus
