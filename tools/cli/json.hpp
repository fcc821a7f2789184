#pragma once

#include "analysis/json.hpp"
#include "capture/devices.hpp"

namespace ibscope::cli {

using analysis::dump;
using analysis::Json;
using analysis::or_null;
using capture::capacity_json;

}  // namespace ibscope::cli
