#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/networks/network.hpp"
#include "tests/reference/slow_learning.hpp"

namespace ramulus::test {

/// One of the things that reach a segment or the soma at one instant.
struct Part {
  enum class Kind : std::uint8_t { graded, spike, synapse, electrode, current };

  Kind kind = Kind::graded;
  double mv = 0;  ///< For a current, the change of the level at which it would hold its terminal.
  int origin = none;
  int contact = none;
  int terminal = 0;  ///< Only at the soma.
};

/// The rules of one cell, each as plainly as it can be written.
class SlowCell {
 public:
  /// Asks for a visit to a segment, or to the soma (`none`), with something to deliver or without.
  using Post = std::function<void(Time, int segment, std::optional<Part>)>;

  SlowCell(const CellType& type, const Dice& dice, std::uint32_t index, Post post);

  /// Sends a pulse from a place to the soma end of its segment.
  void travel(Time time, Place from, Part part) const;
  void visit_segment(Time now, int id, std::vector<Part> parts);
  std::optional<Route> visit_soma(Time now, std::vector<Part> parts);

  [[nodiscard]] double segment_level(int id, Time now) const;
  [[nodiscard]] double terminal_level(int id, Time now) const;

  const CellType& type;
  SlowLearning learning;
  /// Rounding decided whether a segment sent a pulse: parts cancelled, or a sigmoid was nearly flat.
  bool hangs_on_rounding = false;

 private:
  /// A segment or a terminal.
  struct Unit {
    double level_mv = 0;
    Time level_since = 0;
    Time free_at = 0;
    std::optional<Time> last_crossing;
    double mean_gap_ms = 0;
    // Segments only.
    double stretch_ms = 0;
    Time last_initiation = 0;
    Time last_departure = 0;
    // Terminals only.
    double steady_mv = 0;
    Time crossing = never;
  };

  void meet_contacts(Time now, std::vector<Part>& parts);
  void send_on(Time time, int id, Part part);
  std::optional<Route> charge_terminal(Time now, int id, const std::vector<Part>& parts);
  void set_terminal(int id, Time now, double level_mv);
  void predict_crossings(Time earliest);
  bool fails(Unit& unit, const Tiring& tiring, int dice_unit, Time now) const;

  Dice dice_;
  std::uint32_t index_;
  Post post_;
  std::vector<Unit> segments_;
  std::vector<Unit> terminals_;
};

}  // namespace ramulus::test
