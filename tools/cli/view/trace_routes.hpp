#pragma once

#include "view/folder.hpp"
#include "view/request.hpp"

namespace ibscope::cli {

// All that the page asks of a trace. This opens `first`, unless it is empty, and throws InputError
// if that is no trace.
void add_trace_routes(Routes& routes, const Folder& folder, const std::string& first);

}  // namespace ibscope::cli
