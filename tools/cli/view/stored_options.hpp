#pragma once

#include "json.hpp"

// The page's display options, in viewer.json. The port changes from run to run, and with it the
// browser's own storage.
namespace ibscope::cli {

// An object. Throws if the file is there, and cannot be read as one.
Json load_options();

// Stores only how `after` differs from `before`, since another tab or an editor may have changed
// the rest. Throws, and leaves the file alone, if load_options() does.
void save_options(const Json& before, const Json& after);

}  // namespace ibscope::cli
