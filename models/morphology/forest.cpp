#include "models/morphology/forest.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <utility>

namespace ramulus {
namespace {

using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                 boost::no_property, unsigned, unsigned>;

struct OrderRecorder : boost::default_dfs_visitor {
  std::vector<int>* order;

  void tree_edge(Graph::edge_descriptor edge, const Graph& graph) const {
    order->push_back(static_cast<int>(target(edge, graph)));
  }
};

/// A node that no root reaches is on a cycle, or hangs from one.
int lowest_on_cycle_above(int node, std::span<const int> parents) {
  for (std::size_t step = 0; step < parents.size(); ++step) node = parents[node];
  int lowest = node;
  for (int other = parents[node]; other != node; other = parents[other]) lowest = std::min(lowest, other);
  return lowest;
}

}  // namespace

std::vector<int> depth_first_order(std::span<const int> parents,
                                   const std::function<bool(int, int)>& comes_first) {
  // One extra vertex is the parent of every root.
  const int top = static_cast<int>(parents.size());
  std::vector<std::pair<int, int>> edges(top);
  for (int node = 0; node < top; ++node)
    edges[node] = {parents[node] == no_parent ? top : parents[node], node};
  if (comes_first) {
    // Siblings that tie stay in the order of their indices.
    std::sort(edges.begin(), edges.end(), [&](const auto& a, const auto& b) {
      if (a.first != b.first) return a.first < b.first;
      return a.second < b.second ? !comes_first(b.second, a.second) : comes_first(a.second, b.second);
    });
  }
  // This constructor keeps the order of each vertex's edges.
  const Graph graph(boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(), top + 1);

  std::vector<int> order;
  order.reserve(top);
  std::vector<boost::default_color_type> colors(top + 1, boost::white_color);
  boost::depth_first_visit(graph, top, OrderRecorder{{}, &order}, colors.data());

  const auto unreached = std::find(colors.begin(), colors.end(), boost::white_color);
  if (unreached != colors.end()) {
    throw CycleError(lowest_on_cycle_above(static_cast<int>(unreached - colors.begin()), parents));
  }
  return order;
}

}  // namespace ramulus
