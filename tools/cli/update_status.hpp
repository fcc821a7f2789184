#pragma once

#include <string>

#include "ibscope/update/controller.hpp"

namespace ibscope::cli {

// What `update status` prints.
std::string status_text(update::Controller& controller, const update::State& state, bool json);

// Why the last trial did not hold.
std::string trial_failure(const update::State& state);

}  // namespace ibscope::cli
