#pragma once

#include "command_line.hpp"

namespace ibscope::cli {

struct PlanOptions {
  std::vector<std::string> folders;
  std::vector<std::string> pulled;
};

// --ibnl and --pull.
inline void add_plan_flags(Command& command, PlanOptions& options) {
  command
      .repeated("--ibnl", "DIR",
                "A folder of netlists, besides the plan's own and those of ibutils",
                [&options](const auto& text) { options.folders.push_back(text); })
      .repeated("--pull", "PART", "Leave out SYSTEM, SYSTEM/BOARD or the cable at SYSTEM/PORT",
                [&options](const auto& text) { options.pulled.push_back(text); });
}

}  // namespace ibscope::cli
