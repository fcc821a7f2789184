#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "source/traffic_source.hpp"

namespace ibscope::sim {

// All that differs between front ends in simulation. Each defines `NAME::sim_descriptor()` in
// sim/NAME/descriptor.cpp. The defaults suit one that only replays packet files.
struct FrontEnd {
  hw::Protocol protocol;
  std::string_view tapped;  // What it is attached to, as messages name it
  std::unique_ptr<TrafficSource> (*make_source)(Traffic);

  std::vector<Timing> timings{Timing::kKeep};  // Those that it can replay with
  // It replays packet files of its protocol, and files of this format too.
  FileReplay::Format other_format = FileReplay::Format::kPackets;
  // If a captured frame is not simply a packet for the link: makes the packet's bytes. It gives a
  // remark on the frame that completes "N of its frames", or nothing.
  std::string_view (*prepare)(const trace::Entry&, Packet&) = nullptr;
  // A simulated board taps it only with a BusEngine image that has its name. The images `full` and
  // `small` stand for any other front end.
  bool has_own_image = false;
  bool takes_scripts = false;
  // If scripts drive it through a model of its own, and not through the shell's link: that model's
  // name. A trace's settings have it as a key, which is true if a script made the trace.
  std::string_view script_model;

  // The messages for a run without traffic, and for a file of another front end. In the second,
  // {0} is the title of this front end, and {1} that of the file's.
  std::string_view lacks_traffic = "the simulated link needs --replay FILE";
  std::string_view wrong_file = "it is no {0} traffic, but {1}'s";
};

// For FrontEnd::make_source.
template <typename Source>
std::unique_ptr<TrafficSource> make_source(Traffic traffic) {
  return std::make_unique<Source>(std::move(traffic));
}

// In the order of front_ends.cmake. The first is the default.
std::span<const FrontEnd* const> front_ends();
const FrontEnd& front_end(hw::Protocol protocol);

struct SourceOptions {
  std::optional<hw::Protocol> protocol;           // By default, that of the replay
  std::function<Channel*(hw::Protocol)> connect;  // Gives Traffic::feed, if there is no replay
  bool is_dark = false;
};

// Opens the setup's replay, if it has one, and chooses the front end. Throws InputError.
std::unique_ptr<TrafficSource> open_source(const Setup& setup, const SourceOptions& options = {});

}  // namespace ibscope::sim
