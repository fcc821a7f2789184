#pragma once

#include <vector>

#include "ibscope/trigger/image.hpp"
#include "ibscope/trigger/tables.hpp"

namespace ibscope::trigger {

template <typename T = std::uint8_t>
T bits_below(std::size_t count) {
  return static_cast<T>((std::uint64_t{1} << count) - 1);
}

// Appends the rows of the gates', terms' and events' tables, but for those that no event can reach.
void write_truth_tables(const MatchTables& tables, std::vector<RegisterWrite>& writes);

}  // namespace ibscope::trigger
