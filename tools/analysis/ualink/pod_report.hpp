#pragma once

#include "analysis/json.hpp"

namespace ibscope::analysis {

// A trace's report of a pod, which may be anything. It gives just the members that
// docs/guide/ualink.md lists, each with its type, or null.
Json pod_report(const std::string& text);

}  // namespace ibscope::analysis
