#pragma once

#include "bench/setup.hpp"
#include "command_line.hpp"

namespace ibscope::cli {

// The flags of the simulated link and board.
void add_setup_flags(Command& command, sim::Setup& setup);

}  // namespace ibscope::cli
