#pragma once

#include "capture/setup_options.hpp"
#include "command_line.hpp"

namespace ibscope::cli {

// --rate and --width.
inline void add_speed_flags(Command& command, sim::LinkSpeed& speed) {
  command.options(capture::speed_options(speed));
}

}  // namespace ibscope::cli
