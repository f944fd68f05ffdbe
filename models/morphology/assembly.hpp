#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "models/morphology/morphology.hpp"

namespace ramulus {

/// A segment as a user writes it.
struct WrittenSegment {
  std::string name;
  std::string parent;  ///< Another segment's name, or "soma" to start a tree.
  double length_um = 0;
  int type = 3;
  std::optional<double> angle_deg =
      std::nullopt;  ///< Anticlockwise from the x axis. Unset, siblings fan out.
};

class AssemblyError : public MorphologyError {
 public:
  AssemblyError(std::size_t entry, const std::string& cause) : MorphologyError(cause), index(entry) {}

  std::size_t index;  ///< Of the written segment at fault.
};

/// Keeps the segments uncut, numbers them depth-first with siblings by name, and lays them flat as straight
/// lines from the origin. Throws AssemblyError for a name that is empty, "soma" or used twice, an unknown
/// parent, a cycle, a negative length, or more than `max_segments`.
Morphology assemble(const std::vector<WrittenSegment>& written);

}  // namespace ramulus
