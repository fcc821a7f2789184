#pragma once

#include <string>
#include <vector>

#include "expression_parser.hpp"
#include "ibscope/trigger/program.hpp"

namespace ibscope::trigger {

// What actions can name, in lower case.
struct Declared {
  Scope scope;
  std::vector<std::string> states;
  std::vector<std::string> timers;
};

// Reads the list after "->". A time-out has no packet to drop, cut or remember from.
Actions parse_actions(Tokens& tokens, const Declared& declared, bool has_event);

// Reads "first N bytes".
std::uint32_t parse_kept_bytes(Tokens& tokens);

}  // namespace ibscope::trigger
