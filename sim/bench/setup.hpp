#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "bench/options.hpp"
#include "link/link_options.hpp"

namespace ibscope::sim {

// Where a waveform has the signals. Each may be empty.
struct SignalNames {
  [[nodiscard]] bool empty() const { return (file + scope + probe + prefix + clock).empty(); }

  std::string file;   // Says what the waveform calls those of a front end
  std::string probe;  // A probe's file, or the name of a ready one
  // These win over what those files say. The last two are for a probe.
  std::string scope;
  std::string prefix;
  std::string clock;
};

// What the RTL gets of a link with lanes.
enum class Feed : std::uint8_t {
  kLanes,    // Raw bits, at its receivers
  kPackets,  // Whole packets, at its core
  kStream,   // A MAC's words, in place of the lanes, at a rate for which it has no receiver
};
inline constexpr std::array<std::string_view, 3> kFeedNames{"lanes", "packets", "stream"};

// A simulated link and board, as a user describes them.
struct Setup {
  std::string replay;
  LinkOptions link;
  BenchOptions bench;
  std::optional<hw::Protocol> protocol;  // By default, that of the replay
  SignalNames signals;
  Feed feed = Feed::kLanes;
};

}  // namespace ibscope::sim
