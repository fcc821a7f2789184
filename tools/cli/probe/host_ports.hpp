#pragma once

#include <string>
#include <vector>

// The side of a generated top that the host and the board see.
namespace ibscope::probe {

// Each is a declaration, without its comma.
std::vector<std::string> host_ports(bool is_small);
// Each joins one port of rtl/core/board_ports.svh to one of those, or ties it off.
std::vector<std::string> host_connections(bool is_small);

}  // namespace ibscope::probe
