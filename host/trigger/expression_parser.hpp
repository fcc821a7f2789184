#pragma once

#include "ibscope/trigger/expression.hpp"
#include "scope.hpp"
#include "tokens.hpp"

namespace ibscope::trigger {

// Reads one expression, and stops before the first token that cannot continue it.
Expression parse_expression(Tokens& tokens, Scope& scope);

}  // namespace ibscope::trigger
