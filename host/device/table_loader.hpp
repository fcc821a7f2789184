#pragma once

#include "ibscope/device/registers.hpp"
#include "ibscope/trigger/tables.hpp"

namespace ibscope::device {

trigger::Capacity read_capacity(const Block& match);

// Leaves nothing of the tables before in effect.
void load_tables(const Block& match, const trigger::MatchTables& tables,
                 const trigger::Capacity& capacity);

}  // namespace ibscope::device
