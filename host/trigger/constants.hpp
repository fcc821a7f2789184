#pragma once

#include <string>

#include "ibscope/record.hpp"
#include "tokens.hpp"

namespace ibscope::trigger {

// The name in a token, in lower case and without a `$`. It fails unless that is fit to be a name.
std::string checked_name(const Tokens& tokens, const Token& token);

// Takes out each `const NAME = VALUE`, and puts VALUE in the place of each later NAME. The cursor
// must be at the start, and is there again afterwards.
void expand_constants(Tokens& tokens, const protocol::Description* description);

}  // namespace ibscope::trigger
