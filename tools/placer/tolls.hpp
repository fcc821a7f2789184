#pragma once

#include <vector>

#include "design.hpp"
#include "field.hpp"
#include "wiring.hpp"

namespace ibscope::placer {

// Puts a price on wire where it runs short. Each of the part's wires is driven from one end, so a
// wide bus can use up those that go east while those that go west lie idle. Each of the four
// headings therefore has its own toll in each tile, which rises while too much wire takes that way.
class Tolls {
 public:
  explicit Tolls(const Design& design);

  void update(const std::vector<Wire>& wires, const Places& places);

  // For each axis: what a tile of this wire costs on top of its length, which counts as 1.
  Point per_tile(Point from, Point to) const;
  // How the wire's whole toll changes if it moves as it is.
  Point slope(Point from, Point to) const;
  // At the last update: the most wires that took one heading through a tile.
  float busiest() const { return busiest_; }

 private:
  const Design& design_;
  std::vector<Field> tolls_;  // By heading
  std::vector<Field> sums_;   // Of the tolls above and left of each tile
  float busiest_ = 0;
};

}  // namespace ibscope::placer
