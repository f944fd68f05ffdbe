#pragma once

#include <map>
#include <optional>
#include <vector>

#include "models/lattice/margin.hpp"

namespace ramulus::lattice {

/// The state of spike-train training. Each class is cut into groups of rows. A class's neuron eliminates
/// every foreign group with a convex region, whose faces part that group from the class's own groups.
class Grouping {
 public:
  /// Starts with one group for each class. The samples and the training must outlive it.
  Grouping(const Samples& samples, const RowList& rows, double firmness, const Training& training);

  /// Splits groups at the walls that part them worst, and lets rows move to the group that suits them. False,
  /// and nothing changes, once no row is misclassified or no group can be split. The class `whole` is never
  /// split.
  bool refine(std::optional<std::uint32_t> whole = {});

  /// Fits the faces again, with other margins.
  void set_firmness(double firmness);
  /// Takes further rows into the groups that suit them.
  void add(const RowList& rows);
  /// Gives up each group whose rows the others can take with no more errors.
  void prune();

  /// On the rows that it has.
  [[nodiscard]] std::size_t errors() const;
  [[nodiscard]] std::size_t groups() const { return groups_.size(); }
  /// The class whose neuron has the greatest value.
  [[nodiscard]] std::uint32_t classify(Point x) const;
  [[nodiscard]] std::vector<Outline> outlines() const;

 private:
  using Planes = std::map<std::pair<std::size_t, std::size_t>, Plane>;  // By the ids above and below.
  struct Wall {
    Plane plane;  // The group is above it.
    std::size_t rival = 0;
  };
  struct Group {
    std::uint32_t label = 0;
    std::size_t id = 0;  // Unlike its index, this lasts.
    RowList rows;
    std::vector<std::vector<Wall>> regions;  // For each other class.
  };
  struct Split {
    std::array<RowList, 2> halves;
    double gain = 0;  // The share of a wall's cost that it saves.
  };

  Plane plane_between(const Group& above, const Group& below, const Planes& earlier);
  [[nodiscard]] Face face_between(const Group& above, const Group& below) const;
  void build_walls();
  [[nodiscard]] std::size_t best_group(Point x, std::size_t home) const;
  bool regroup();
  void settle();
  [[nodiscard]] Split try_split(std::size_t index, std::size_t rival, double cost) const;
  void split_at_costly_walls(std::optional<std::uint32_t> whole);

  const Samples* samples_;
  const Training* training_;
  double firmness_;
  std::vector<Group> groups_;
  std::size_t ids_ = 0;
  Planes planes_;
};

}  // namespace ramulus::lattice
