#pragma once

#include <string>
#include <vector>

#include "capture/record_options.hpp"

namespace ibscope::cli {

struct RecordCommand {
  capture::RecordOptions options;
  std::vector<std::string> script_arguments;
  std::string config;
  std::string save_config;
  bool json = false;
  bool progress = false;
};

// Records as `ibscope record` does: signals and keys steer the run, and its summary is printed.
// Gives the exit status.
int run_record(const RecordCommand& command);

}  // namespace ibscope::cli
