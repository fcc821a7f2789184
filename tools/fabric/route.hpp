#pragma once

#include "fabric/fabric.hpp"

namespace ibscope::fabric {

struct Route {
  std::vector<std::pair<End, End>>
      hops;             // The port that a packet leaves, and the one that it enters
  std::string failure;  // Why it does not arrive, or why that is unknown
};

// By the forwarding tables. Throws InputError if no port has one of the LIDs.
Route find_route(const Fabric& fabric, std::uint32_t from_lid, std::uint32_t to_lid);

// Fills the tables with shortest routes, spread over the ports that have one.
void add_shortest_routes(Fabric& fabric);

}  // namespace ibscope::fabric
