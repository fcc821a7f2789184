#pragma once

#include "view/folder.hpp"
#include "view/request.hpp"

namespace ibscope::cli {

// The routes with which the page drives a pod: "pod" gives its state, and "podstep" makes one call.
void add_pod_routes(Routes& routes, const Folder& folder);

}  // namespace ibscope::cli
