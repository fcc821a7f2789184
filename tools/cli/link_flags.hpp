#pragma once

#include "command_line.hpp"
#include "link/link_options.hpp"

namespace ibscope::cli {

// --rate and --width.
void add_speed_flags(Command& command, sim::LinkSpeed& speed);
// Those flags, for another process.
std::vector<std::string> speed_flags(const sim::LinkSpeed& speed);

// "A" for both directions, or "A/B" for one each.
template <typename Setter>
Command::Setter per_direction(Setter set) {
  return [set](const std::string& text) {
    const auto parts = split(text, '/');
    if (parts.size() > hw::kDirections) throw InputError("give one value, or two as DIR0/DIR1");
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) set(dir, parts[dir % parts.size()]);
  };
}

// Lane numbers such as 0,2, or none, as one bit per lane.
std::uint8_t parse_lanes(std::string_view text);
bool parse_reversed(std::string_view text);

// "4X QDR", with whatever else is unusual; or "down".
std::string describe(const hw::LinkState& link);

// An integer option's value, which must lie between the bounds.
std::uint64_t parse_between(std::string_view text, std::uint64_t low, std::uint64_t high);

}  // namespace ibscope::cli
