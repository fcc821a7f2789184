#pragma once

#include <map>
#include <string>
#include <vector>

#include "ibscope/trigger/expression.hpp"
#include "tokens.hpp"

namespace ibscope::trigger {

// What a trigger file has named, in lower case.
struct Scope {
  std::map<std::string, Expression> events;
  std::vector<std::string> counters;
  std::vector<std::string> values;
};

// Reads one expression, and stops before the first token that cannot continue it.
Expression parse_expression(Tokens& tokens, const Scope& scope);

// Reads what can be remembered: a header field, a slice or frame.len, perhaps with a mask.
// Of the result, only the operand, the mask and the text are set.
Test parse_rememberable(Tokens& tokens);

}  // namespace ibscope::trigger
