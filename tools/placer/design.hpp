#pragma once

#include <array>
#include <cmath>
#include <istream>
#include <vector>

#include "tile.hpp"

namespace ibscope::placer {

// In tiles.
struct Point {
  float x = 0;
  float y = 0;
};
inline constexpr std::array kAxes{&Point::x, &Point::y};

inline float distance(Point a, Point b) { return std::abs(a.x - b.x) + std::abs(a.y - b.y); }

using Places = std::vector<Point>;  // One for each group

enum class Kind { kLogic, kRam, kMultiplier };

// Cells that move as one.
struct Group {
  Kind kind = Kind::kLogic;
  int step = 1;             // Its first cell lies at a multiple of this in its tile
  std::vector<Tile> tiles;  // A carry chain runs through several, eastwards
  int luts = 0;
  int flops = 0;
  int sinks = 0;
};

struct Pin {
  int group = 0;
  int column = 0;  // Counted from the group's first

  Point at(const Places& places) const {
    return {places[group].x + static_cast<float>(column), places[group].y};
  }
};

// A way through a cell.
struct Arc {
  static constexpr int kEnd = -1;
  int net = kEnd;
  float ns = 0;
};

struct Sink {
  Pin pin;
  int net = 0;
  bool direct = false;  // It needs no routing
  std::vector<Arc> arcs;
};

struct Net {
  Pin driver;
  float launch_ns = 0;
  int first_sink = 0;
  int end_sink = 0;
  std::vector<Pin> pins;  // The driver and the sinks, without repeats
};

struct Design {
  int width = 0;
  int height = 0;
  std::array<std::vector<Point>, 3> sites;  // By kind
  std::vector<Group> groups;
  std::vector<Net> nets;
  std::vector<Sink> sinks;

  const std::vector<Point>& sites_of(Kind kind) const { return sites[static_cast<int>(kind)]; }
};

// Reads these lines. Groups and nets are numbered from 0, and an indented line belongs to the one
// above it.
//
//     site KIND X Y
//     group KIND STEP
//       lut OFFSET TAKES_M
//       flop OFFSET TAKES_M CLOCK_AND_RESET ENABLE
//     net GROUP COLUMN LAUNCH_NS
//       sink GROUP COLUMN DIRECT
//         arc NET NS
//         end SETUP_NS
Design read_design(std::istream& text);

}  // namespace ibscope::placer
