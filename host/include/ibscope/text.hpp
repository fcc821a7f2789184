#pragma once

#include <string>
#include <string_view>

namespace ibscope {

// Makes text from a user or a file safe for a terminal: control characters and bytes that are
// not UTF-8 become \xNN.
std::string printable(std::string_view text);

std::string lower_case(std::string_view text);

// Removes spaces, tabs and line ends from both ends.
std::string_view trim(std::string_view text);

}  // namespace ibscope
