#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "bench/options.hpp"
#include "ibscope/bytes.hpp"

namespace ibscope::sim {

struct FrontEnd;

// A stand-in takes the place of a bitstream on a simulated board, and starts with a line such as
// these. They select the Verilated build of that number, with whichever front end the link needs.
inline constexpr std::array<std::string_view, 2> kBuildImages{"ibscope-sim full\n",
                                                              "ibscope-sim small\n"};
// The stand-in that selects the full build with this front end.
std::string image_for(const FrontEnd& front_end);

// What the payload of a BusEngine image says of itself.
struct EngineImage {
  // Throws InputError unless it is a whole bitstream for the board's part, or a stand-in.
  static EngineImage of(Bytes payload);
  // Says nothing of a payload that is neither.
  static EngineImage if_known(Bytes payload);

  // True unless it is known to be for another.
  [[nodiscard]] bool may_tap(hw::Protocol wanted) const;

  std::optional<Build> build;  // Nothing if no Verilated build has its capacities
  std::optional<hw::Protocol> protocol;
  std::optional<std::uint32_t> version;
  std::optional<std::uint32_t> user_code;  // Of a bitstream
  bool is_general = false;                 // One of kBuildImages
};

}  // namespace ibscope::sim
