#include "tolls.hpp"

#include <algorithm>
#include <cmath>

namespace ibscope::placer {
namespace {

constexpr int kHeadings = 4;
// Of the 42 that cross a tile with each heading. The router needs the rest for its detours.
constexpr float kFreeWires = 22;
constexpr float kTollPace = 0.01F;
constexpr float kHighestToll = 4;

int heading(std::size_t axis, Point from, Point to) {
  return static_cast<int>(2 * axis) + (to.*kAxes[axis] < from.*kAxes[axis] ? 1 : 0);
}

// The tiles between a wire's ends. The router may take any way through them.
struct Box {
  int left, top, right, bottom;  // The last two lie just outside

  Box(const Design& design, Point a, Point b) {
    const auto tile = [](float at, int size) {
      return std::clamp(static_cast<int>(std::floor(at + 0.5F)), 0, size - 1);
    };
    left = tile(std::min(a.x, b.x), design.width);
    right = tile(std::max(a.x, b.x), design.width) + 1;
    top = tile(std::min(a.y, b.y), design.height);
    bottom = tile(std::max(a.y, b.y), design.height) + 1;
  }
  float tiles() const { return static_cast<float>((right - left) * (bottom - top)); }
};

// Makes each value the sum of those above it and to its left, with itself.
void accumulate(Field& field, const Design& design) {
  for (int y = 0; y <= design.height; ++y) {
    float row = 0;
    for (int x = 0; x <= design.width; ++x) {
      row += field(x, y);
      field(x, y) = row + (y > 0 ? field(x, y - 1) : 0);
    }
  }
}

}  // namespace

Tolls::Tolls(const Design& design)
    : design_(design),
      tolls_(kHeadings, Field(design)),
      sums_(kHeadings, Field(design.width + 1, design.height + 1)) {}

void Tolls::update(const std::vector<Wire>& wires, const Places& places) {
  // Only the corners of each box are marked, and then summed up.
  std::vector<Field> corners(kHeadings, Field(design_.width + 1, design_.height + 1));
  for (const auto& [a, b] : wires) {
    const Point from = a.at(places), to = b.at(places);
    const Box box(design_, from, to);
    for (std::size_t axis = 0; axis < kAxes.size(); ++axis) {
      const float length = std::abs(to.*kAxes[axis] - from.*kAxes[axis]);
      const float share = wire_taken(length) / box.tiles();
      Field& marks = corners[heading(axis, from, to)];
      marks(box.left, box.top) += share;
      marks(box.right, box.top) -= share;
      marks(box.left, box.bottom) -= share;
      marks(box.right, box.bottom) += share;
    }
  }

  busiest_ = 0;
  for (int way = 0; way < kHeadings; ++way) {
    accumulate(corners[way], design_);
    Field demand(design_);
    for (int y = 0; y < design_.height; ++y) {
      for (int x = 0; x < design_.width; ++x) demand(x, y) = corners[way](x, y);
    }
    demand = demand.blurred();
    sums_[way] = Field(design_.width + 1, design_.height + 1);
    for (int y = 0; y < design_.height; ++y) {
      for (int x = 0; x < design_.width; ++x) {
        float& toll = tolls_[way](x, y);
        toll = std::clamp(toll + kTollPace * (demand(x, y) - kFreeWires), 0.0F, kHighestToll);
        sums_[way](x + 1, y + 1) = toll;
        busiest_ = std::max(busiest_, demand(x, y));
      }
    }
    accumulate(sums_[way], design_);
  }
}

Point Tolls::per_tile(Point from, Point to) const {
  const Box box(design_, from, to);
  Point mean;
  for (std::size_t axis = 0; axis < kAxes.size(); ++axis) {
    const Field& sums = sums_[heading(axis, from, to)];
    const float sum = sums(box.right, box.bottom) - sums(box.left, box.bottom) -
                      sums(box.right, box.top) + sums(box.left, box.top);
    mean.*kAxes[axis] = std::max(sum, 0.0F) / box.tiles();
  }
  return mean;
}

Point Tolls::slope(Point from, Point to) const {
  const auto moved_by = [&](float x, float y) {
    const Point toll = per_tile({from.x + x, from.y + y}, {to.x + x, to.y + y});
    return toll.x * std::abs(to.x - from.x) + toll.y * std::abs(to.y - from.y);
  };
  return {(moved_by(1, 0) - moved_by(-1, 0)) / 2, (moved_by(0, 1) - moved_by(0, -1)) / 2};
}

}  // namespace ibscope::placer
