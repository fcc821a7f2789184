#include "analysis/pairing/matching.hpp"

#include <algorithm>
#include <limits>

namespace ibscope::analysis {
namespace {

// The Hungarian method. Each row in turn joins by the cheapest chain of moves that ends at a free
// column. The prices keep every move's cost at 0 or more, so that Dijkstra's search finds it.
std::vector<std::size_t> assign_columns(const CostTable& costs) {
  const std::size_t size = costs.size();
  const std::size_t none = size;
  std::vector<std::size_t> column_of(size, none);
  std::vector<std::size_t> row_of(size, none);
  std::vector<double> price(size);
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

}  // namespace

// A row that takes another's column pushes that one on, until a row takes the column that was left.
// Floyd and Warshall's method gives the cheapest such chain between any two rows.
Matching Matching::cheapest(const CostTable& costs) {
  const std::size_t size = costs.size();
  Matching matching{assign_columns(costs), CostTable(size)};
  const std::vector<std::size_t>& column_of = matching.column_of;
  const auto push = [&](std::size_t row, std::size_t other) {
    return costs.at(row, column_of[other]) - costs.at(other, column_of[other]);
  };
  CostTable chain(size);
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t other = 0; other < size; ++other) chain.at(row, other) = push(row, other);
  }
  for (std::size_t via = 0; via < size; ++via) {
    const double* const onward = &chain.at(via, 0);
    for (std::size_t row = 0; row < size; ++row) {
      const double so_far = chain.at(row, via);
      double* const best = &chain.at(row, 0);
      for (std::size_t other = 0; other < size; ++other)
        best[other] = std::min(best[other], so_far + onward[other]);
    }
  }
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t other = 0; other < size; ++other)
      matching.regret.at(row, column_of[other]) = push(row, other) + chain.at(other, row);
  }
  return matching;
}

}  // namespace ibscope::analysis
