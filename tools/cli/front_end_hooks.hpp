#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dissector.hpp"
#include "shell/call.hpp"
#include "traffic_maker.hpp"
#include "view/folder.hpp"
#include "view/request.hpp"

namespace ibscope::cli {

// What a front end adds to the shell, to the viewer's server, to `generate` and to `dissector`. One
// that has anything to add defines `NAME::cli_descriptor()` in tools/cli/NAME/descriptor.cpp. Each
// member may be null.
struct FrontEnd {
  std::vector<shell::Topic> (*shell_topics)() = nullptr;
  // It is called before the viewer has threads, and so may start a Process.
  void (*add_routes)(Routes& routes, const Folder& folder) = nullptr;
  std::unique_ptr<TrafficMaker> (*traffic_maker)() = nullptr;
  // For frames that Wireshark does not know. The description may be null, or another front end's.
  std::optional<Dissection> (*dissection)(const protocol::Description*) = nullptr;
};

std::span<const FrontEnd* const> front_ends();

}  // namespace ibscope::cli
