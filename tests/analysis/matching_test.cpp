#include "analysis/pairing/matching.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "random.hpp"

namespace ibscope::analysis {
namespace {

double total(const CostTable& costs, const std::vector<std::size_t>& column_of) {
  double sum = 0;
  for (std::size_t row = 0; row < costs.size(); ++row) sum += costs.at(row, column_of[row]);
  return sum;
}

TEST(Matching, AgreesWithTryingEveryPermutation) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const std::size_t size = 1 + random.below(6);
    const std::uint64_t spread = round % 2 == 0 ? 3 : 1000;
    CostTable costs(size);
    CostTable cheapest_with(size);
    for (std::size_t cell = 0; cell < size * size; ++cell)
      costs.at(cell / size, cell % size) = -static_cast<double>(random.below(spread));
    std::vector<std::size_t> columns(size);
    std::iota(columns.begin(), columns.end(), 0);
    double cheapest = 0;
    do {
      const double cost = total(costs, columns);
      cheapest = std::min(cheapest, cost);
      for (std::size_t row = 0; row < size; ++row)
        cheapest_with.at(row, columns[row]) = std::min(cheapest_with.at(row, columns[row]), cost);
    } while (std::ranges::next_permutation(columns).found);

    const Matching matching = Matching::cheapest(costs);
    ASSERT_TRUE(std::ranges::is_permutation(matching.column_of, columns)) << round;
    ASSERT_EQ(total(costs, matching.column_of), cheapest) << round;
    for (std::size_t cell = 0; cell < size * size; ++cell) {
      ASSERT_EQ(matching.regret.at(cell / size, cell % size),
                cheapest_with.at(cell / size, cell % size) - cheapest)
          << round;
    }
  }
}

}  // namespace
}  // namespace ibscope::analysis
