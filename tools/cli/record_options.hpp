#pragma once

#include <optional>
#include <string>

#include "bench/setup.hpp"
#include "command_line.hpp"
#include "ibscope/device/device.hpp"

namespace ibscope::cli {

struct RecordOptions {
  std::string device = "sim";
  std::string output;
  bool json = false;
  bool progress = false;
  std::optional<std::string> when;
  std::optional<std::string> trigger_file;
  std::optional<std::string> drop;
  std::optional<hw::Mode> mode;
  device::Settings settings;  // Without the four above
  sim::Setup setup;
  std::optional<hw::Protocol> protocol;
  std::string signals;
  std::string scope;
  std::string script;
  bool idles_at_end = false;
  bool from_shell = false;      // The link carries what the parent process sends
  std::string simulation_flag;  // One of the flags of `setup` that were given
};

void add_record_flags(Command& command, RecordOptions& options);

// Parses the expressions and settles the mode.
device::Settings settings_of(const RecordOptions& options);
// The simulated link and board, with what --at-end makes of the trigger.
sim::Setup setup_of(const RecordOptions& options, const device::Settings& settings);

}  // namespace ibscope::cli
