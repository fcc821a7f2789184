#include "field.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ibscope::placer {
namespace {

struct Between {
  int low;
  float high_share;

  Between(float at, int size) {
    const float inside = std::clamp(at, 0.0F, static_cast<float>(size) - 1.001F);
    low = static_cast<int>(inside);
    high_share = inside - static_cast<float>(low);
  }
  float share(int side) const { return side ? high_share : 1 - high_share; }
};

}  // namespace

void Field::add(Point at, float amount) {
  const Between x(at.x, width_), y(at.y, height_);
  for (const int row : {0, 1}) {
    for (const int column : {0, 1}) {
      (*this)(x.low + column, y.low + row) += amount * x.share(column) * y.share(row);
    }
  }
}

float Field::value(Point at) const {
  const Between x(at.x, width_), y(at.y, height_);
  const auto in_row = [&](int row) {
    return (*this)(x.low, row) * x.share(0) + (*this)(x.low + 1, row) * x.share(1);
  };
  return in_row(y.low) * y.share(0) + in_row(y.low + 1) * y.share(1);
}

Point Field::slope(Point at) const {
  return {value({at.x + 0.5F, at.y}) - value({at.x - 0.5F, at.y}),
          value({at.x, at.y + 0.5F}) - value({at.x, at.y - 0.5F})};
}

Field Field::blurred() const {
  const auto weights = [](int size) {
    Field result(size, size);
    for (int at = 0; at < size; ++at) {
      for (int away = -4; away <= 4; ++away) {
        result(at, std::clamp(at + away, 0, size - 1)) +=
            static_cast<float>(5 - std::abs(away)) / 25;
      }
    }
    return result;
  };
  return weights(height_).transposed().times(*this).times(weights(width_));
}

// In a basis of cosines, Poisson's equation is a division.
Field Field::potential() const {
  const Field across = cosines(width_), down = cosines(height_);
  Field waves = down.times(*this).times(across.transposed());
  for (int y = 0; y < height_; ++y) {
    for (int x = 0; x < width_; ++x) {
      const double u = std::numbers::pi * x / width_, v = std::numbers::pi * y / height_;
      waves(x, y) *= x + y == 0 ? 0 : static_cast<float>(1 / (u * u + v * v));
    }
  }
  return down.transposed().times(waves).times(across);
}

Field Field::times(const Field& right) const {
  Field result(right.width_, height_);
  for (int y = 0; y < height_; ++y) {
    for (int k = 0; k < width_; ++k) {
      const float factor = (*this)(k, y);
      if (factor == 0) continue;
      for (int x = 0; x < right.width_; ++x) result(x, y) += factor * right(x, k);
    }
  }
  return result;
}

Field Field::transposed() const {
  Field result(height_, width_);
  for (int y = 0; y < height_; ++y) {
    for (int x = 0; x < width_; ++x) result(y, x) = (*this)(x, y);
  }
  return result;
}

Field Field::cosines(int size) {
  Field result(size, size);
  for (int wave = 0; wave < size; ++wave) {
    const double scale = std::sqrt((wave == 0 ? 1.0 : 2.0) / size);
    for (int at = 0; at < size; ++at) {
      result(at, wave) =
          static_cast<float>(scale * std::cos(std::numbers::pi * wave * (at + 0.5) / size));
    }
  }
  return result;
}

}  // namespace ibscope::placer
