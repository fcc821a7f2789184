#pragma once

#include "shell/context.hpp"
#include "shell/interpreter.hpp"

namespace ibscope::cli::shell {

// Runs the lines of stdin, and goes on after an error. On a terminal it has editing, history and
// completion. False if stdin is no terminal and a line failed.
bool run_prompt(Context& context, Interpreter& interpreter);

}  // namespace ibscope::cli::shell
