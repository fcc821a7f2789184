#pragma once

#include <span>
#include <vector>

#include "shell/call.hpp"
#include "view/folder.hpp"
#include "view/request.hpp"

namespace ibscope::cli {

// What a front end adds to the shell and to the viewer's server. One that has anything to add
// defines `NAME::cli_descriptor()` in tools/cli/NAME/descriptor.cpp.
struct FrontEnd {
  std::vector<shell::Topic> (*shell_topics)();
  // It is called before the viewer has threads, and so may start a Process.
  void (*add_routes)(Routes& routes, const Folder& folder);
};

std::span<const FrontEnd* const> front_ends();

}  // namespace ibscope::cli
