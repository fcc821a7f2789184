#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ibscope/omitted.hpp"

// The description of an interface in our traces, such as "ibscope; filter on link packets".
// Wireshark shows it, and its tools keep it in every file that they make of a trace.
namespace ibscope::trace {

std::string describe_interface(Omitted bits);
// Nothing if another program wrote the description.
std::optional<Omitted> parse_interface_description(std::string_view text);

}  // namespace ibscope::trace
