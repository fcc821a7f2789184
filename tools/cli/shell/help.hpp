#pragma once

#include <string>

#include "shell/call.hpp"

namespace ibscope::cli::shell {

std::string overview();
std::string help_for(const Call& call);
// All calls, as Markdown.
std::string reference();

}  // namespace ibscope::cli::shell
