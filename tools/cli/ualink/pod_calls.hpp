#pragma once

#include <vector>

#include "shell/call.hpp"

namespace ibscope::cli::shell {

std::vector<Topic> pod_topics();

}  // namespace ibscope::cli::shell
