#include "analysis/export/stored_morphology.hpp"

namespace ramulus {

Morphology read_stored_morphology(const hdf5::Reader& file, const std::string& population) {
  const std::string group = "/morphology/" + population;
  const auto require = [&](bool holds) {
    if (!holds) file.refuse("the file is damaged: " + group + " is not the shape of a cell");
  };
  const auto fill = [&]<class Row, class T>(std::vector<Row>& rows, const char* column, T Row::* field) {
    const auto values = file.read<T>(group + column);
    require(values.size() == rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row].*field = values[row];
  };

  std::vector<Segment> segments(file.read<int>(group + "/segments/parent").size());
  fill(segments, "/segments/parent", &Segment::parent);
  fill(segments, "/segments/tree", &Segment::tree);
  fill(segments, "/segments/type", &Segment::type);
  fill(segments, "/segments/length", &Segment::length_um);
  fill(segments, "/segments/distance", &Segment::distance_um);
  fill(segments, "/segments/name", &Segment::name);

  const auto owners = file.read<std::size_t>(group + "/points/segment");
  std::vector<Point> points(owners.size());
  fill(points, "/points/x", &Point::x);
  fill(points, "/points/y", &Point::y);
  fill(points, "/points/z", &Point::z);
  for (std::size_t point = 0; point < points.size(); ++point) {
    require(owners[point] < segments.size());
    segments[owners[point]].path.push_back(points[point]);
  }

  int trees = 0;
  for (int id = 0; id < std::ssize(segments); ++id) {
    require(segments[id].parent >= no_parent && segments[id].parent < id && segments[id].path.size() > 1);
    if (id == 0 || segments[id].tree != segments[id - 1].tree) ++trees;
  }
  return {std::move(segments), trees};
}

}  // namespace ramulus
