#pragma once

#include <functional>

#include "fabric/fabric.hpp"
#include "ibscope/record.hpp"

namespace ibscope::fabric {

// Gives the directed-route SMPs with which the origin discovers the fabric, and sets the tables
// that it has. Those to the origin itself are among them. Throws InputError if a node is too far.
void write_sweep(const Fabric& fabric, std::uint64_t start_ns,
                 const std::function<void(const Record&)>& write);

}  // namespace ibscope::fabric
