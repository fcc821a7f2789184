#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// The assignment problem: give each row of a square table a column of its own, at the least cost.
namespace ibscope::analysis {

class CostTable {
 public:
  explicit CostTable(std::size_t size) : size_(size), cells_(size * size) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  double& at(std::size_t row, std::size_t column) { return cells_[row * size_ + column]; }
  [[nodiscard]] double at(std::size_t row, std::size_t column) const {
    return cells_[row * size_ + column];
  }

 private:
  std::size_t size_;
  std::vector<double> cells_;
};

struct Matching {
  static constexpr std::int16_t kMostRegret = INT16_MAX / 2;

  // Takes time in the cube of the size. Costs must be whole numbers, so that sums are exact.
  static Matching cheapest(const CostTable& costs);

  std::vector<std::size_t> column_of;
  // For each cell, how much more the cheapest matching that has this cell would cost, up to
  // kMostRegret.
  CostTable regret;
};

}  // namespace ibscope::analysis
