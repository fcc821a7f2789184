#pragma once

#include <vector>

#include "design.hpp"

namespace ibscope::placer {

// A number for each tile. A point between tiles shares in the four around it.
class Field {
 public:
  Field(int width, int height) : width_(width), height_(height), values_(width * height) {}
  explicit Field(const Design& design) : Field(design.width, design.height) {}

  float& operator()(int x, int y) { return values_[y * width_ + x]; }
  float operator()(int x, int y) const { return values_[y * width_ + x]; }

  void add(Point at, float amount);
  float value(Point at) const;
  Point slope(Point at) const;

  // Averaged over some three tiles in each direction.
  Field blurred() const;
  // The electric potential, if the values are charges and no field leaves the edges.
  Field potential() const;

 private:
  Field times(const Field& right) const;
  Field transposed() const;
  static Field cosines(int size);

  int width_;
  int height_;
  std::vector<float> values_;
};

}  // namespace ibscope::placer
