#pragma once

#include <algorithm>
#include <cstdint>

#include "ibscope/protocol/ethernet_tables.hpp"

// Steps through what a network puts around a packet: VLAN tags, GRE, ERSPAN and VXLAN.
namespace ibscope::ethernet {

inline constexpr int kMostTunnels = 4;
inline constexpr std::uint32_t kMostTagsInFiles = 8;

// A packet somewhere in a captured frame.
struct Nested {
  // From the packet's first header on. Empty if the frame ends before it.
  [[nodiscard]] Bytes header() const { return frame.subspan(std::min(at, frame.size())); }

  Bytes frame;  // Without what follows the tunnels so far, such as a mirror's trailer
  std::uint16_t ether_type = 0;
  std::size_t at = 0;
  std::size_t mirrored_at = 0;  // Where the innermost ERSPAN's copy starts
};

constexpr bool is_tag(std::uint32_t type) {
  return type == kTypeVlan || type == kTypeOldVlan || type == kTypeServiceVlan;
}

// Moves past an Ethernet header, and past VLAN tags.
void enter_ethernet(Nested& packet);
void skip_vlan_tags(Nested& packet, std::uint32_t most = kMostTagsInFiles);
// Moves on to the packet that this one carries. False if it is no tunnel's.
bool enter_tunnel(Nested& packet);

}  // namespace ibscope::ethernet
