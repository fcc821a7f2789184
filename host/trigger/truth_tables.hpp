#pragma once

#include <vector>

#include "ibscope/protocol/packet.hpp"
#include "ibscope/trigger/image.hpp"
#include "ibscope/trigger/tables.hpp"

namespace ibscope::trigger {

template <typename T = std::uint8_t>
T bits_below(std::size_t count) {
  return static_cast<T>(protocol::ones(static_cast<std::uint32_t>(count)));
}

// Appends the tables of comparators, gates, terms and events, but no row that nothing can reach.
void write_truth_tables(const MatchTables& tables, std::vector<RegisterWrite>& writes);

}  // namespace ibscope::trigger
