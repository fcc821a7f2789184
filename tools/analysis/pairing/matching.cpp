#include "analysis/pairing/matching.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "ibscope/bytes.hpp"

namespace ibscope::analysis {
namespace {

// The Hungarian method. Each row in turn joins by the cheapest chain of moves that ends at a free
// column. The prices keep every move's cost at 0 or more, so that Dijkstra's search finds it.
std::vector<std::size_t> assign_columns(const CostTable& costs, std::vector<double>& price) {
  const std::size_t size = costs.size();
  const std::size_t none = size;
  std::vector<std::size_t> column_of(size, none);
  std::vector<std::size_t> row_of(size, none);
  for (std::size_t joining = 0; joining < size; ++joining) {
    std::vector<double> distance(size, std::numeric_limits<double>::infinity());
    std::vector<std::size_t> reached_from(size);
    std::vector<bool> is_done(size);
    std::size_t column = none;
    double base = 0;
    for (std::size_t row = joining; row != none; row = row_of[column]) {
      if (column != none) base = distance[column] - (costs.at(row, column) - price[column]);
      column = none;
      for (std::size_t one = 0; one < size; ++one) {
        if (is_done[one]) continue;
        if (const double through = base + costs.at(row, one) - price[one];
            through < distance[one]) {
          distance[one] = through;
          reached_from[one] = row;
        }
        if (column == none || distance[one] < distance[column] ||
            (distance[one] == distance[column] && row_of[column] != none && row_of[one] == none))
          column = one;
      }
      is_done[column] = true;
    }
    for (std::size_t one = 0; one < size; ++one) {
      if (is_done[one]) price[one] += distance[one] - distance[column];
    }
    while (column != none) {
      row_of[column] = reached_from[column];
      std::swap(column, column_of[reached_from[column]]);
    }
  }
  return column_of;
}

// The cheapest chains of steps between any two rows, by Floyd and Warshall's method. Small numbers
// in blocks let the compiler work on many at once.
class Chains {
 public:
  explicit Chains(std::size_t size)
      : size_(size), width_(divide_up(size, Block().size())), blocks_(size * width_) {}

  std::int16_t& at(std::size_t from, std::size_t to) {
    return blocks_[from * width_ + to / Block().size()][to % Block().size()];
  }

  void shorten() {
    for (std::size_t via = 0; via < size_; ++via) {
      for (std::size_t from = 0; from < size_; ++from) {
        const std::int16_t so_far = at(from, via);
        if (so_far == Matching::kMostRegret) continue;
        for (std::size_t block = 0; block < width_; ++block) {
          const Block onward = blocks_[via * width_ + block];
          Block& best = blocks_[from * width_ + block];
          for (std::size_t i = 0; i < best.size(); ++i)
            best[i] = std::min(best[i], static_cast<std::int16_t>(so_far + onward[i]));
        }
      }
    }
  }

 private:
  using Block = std::array<std::int16_t, 16>;

  std::size_t size_;
  std::size_t width_;
  std::vector<Block> blocks_;
};

}  // namespace

// A row that takes another's column pushes that one on, until a row takes the column that was left.
// The prices cancel out along such a circle, and keep each step's cost at 0 or more.
Matching Matching::cheapest(const CostTable& costs) {
  const std::size_t size = costs.size();
  std::vector<double> price(size);
  Matching matching{assign_columns(costs, price), CostTable(size)};
  const std::vector<std::size_t>& column_of = matching.column_of;
  const auto step = [&](std::size_t row, std::size_t other) {
    const auto net = [&](std::size_t column) { return costs.at(row, column) - price[column]; };
    return std::min<double>(net(column_of[other]) - net(column_of[row]), kMostRegret);
  };
  Chains chains(size);
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t other = 0; other < size; ++other)
      chains.at(row, other) = static_cast<std::int16_t>(step(row, other));
  }
  chains.shorten();
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t other = 0; other < size; ++other) {
      matching.regret.at(row, column_of[other]) =
          std::min<double>(step(row, other) + chains.at(other, row), kMostRegret);
    }
  }
  return matching;
}

}  // namespace ibscope::analysis
