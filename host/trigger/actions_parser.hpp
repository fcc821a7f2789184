#pragma once

#include "ibscope/trigger/program.hpp"
#include "scope.hpp"
#include "tokens.hpp"

namespace ibscope::trigger {

// Reads the list after "->". A time-out has no packet to drop, cut or take fields from.
Actions parse_actions(Tokens& tokens, Scope& scope, bool has_event);

// Reads "first N bytes".
std::uint32_t parse_kept_bytes(Tokens& tokens);

}  // namespace ibscope::trigger
