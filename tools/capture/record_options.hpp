#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/setup.hpp"
#include "capture/option.hpp"
#include "ibscope/device/device.hpp"
#include "traffic/channel.hpp"

namespace ibscope::capture {

// When a recording goes on in a new file.
struct Rotation {
  [[nodiscard]] bool is_on() const { return bytes != 0 || time_ns != 0; }

  std::uint64_t bytes = 0;
  std::uint64_t time_ns = 0;     // Of link time
  std::uint64_t most_files = 0;  // 0 keeps all
};

struct RecordOptions {
  // Sets what the flag --NAME of `ibscope record` sets, from the same text. A flag without a value
  // takes "true" or "false". Throws BadOption.
  void set(std::string_view name, const std::string& text);

  std::string device = "sim";
  std::vector<std::string> devices;  // All that were given. The first is `device`
  bool shares_triggers = false;
  std::string output;
  Rotation rotation;
  bool rearms = false;
  std::uint64_t most_windows = 0;        // 0 for no limit
  std::string metrics;                   // A file
  std::optional<hw::Protocol> protocol;  // By default, that of the replay or the device

  std::optional<std::string> when;
  std::optional<std::string> trigger_file;
  std::optional<std::string> drop;
  std::optional<hw::Mode> mode;
  device::Settings settings;  // Without the four above

  // The rest is for the devices sim and model.
  sim::Setup setup;
  bool idles_at_end = false;
  std::string simulation_flag;  // One of their flags that was given, for a real device to refuse

  // In place of a replay, the link can carry what another process or thread sends. This is called
  // at most once, before arming. It gives a channel to that source, which must last until
  // record() returns. The run ends with the source's kEnd, or when the channel closes.
  std::function<sim::Channel*(hw::Protocol)> connect;
  std::string script;  // The value of --script. It is for `connect` to run it

  std::vector<GivenOption> given;  // The flags that have set all this, in their order
};

// The flags of `ibscope record` that fill in `options`, which must outlive them.
Options record_options(RecordOptions& options);

// Those for one of the devices. A name such as sim:in.pcapng,rate=qdr brings options of its own.
RecordOptions options_for_device(RecordOptions options, const std::string& name);

// Parses the expressions and settles the mode. Throws InputError.
device::Settings settings_of(const RecordOptions& options,
                             const protocol::Description* description);
// The simulated board, with what --at-end makes of the trigger.
sim::BenchOptions board_of(const RecordOptions& options, const device::Settings& settings);

}  // namespace ibscope::capture
