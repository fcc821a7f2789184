#pragma once

#include "command_line.hpp"
#include "link/link_options.hpp"

namespace ibscope::cli {

// --rate and --width.
void add_speed_flags(Command& command, sim::LinkSpeed& speed);

// "4X QDR", with whatever else is unusual; or "down".
std::string describe(const hw::LinkState& link);

// An integer option's value, which must lie between the bounds.
std::uint64_t parse_between(std::string_view text, std::uint64_t low, std::uint64_t high);

}  // namespace ibscope::cli
