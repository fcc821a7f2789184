#pragma once

#include "ethernet/link.hpp"
#include "random.hpp"
#include "rtl/rig.hpp"

namespace ibscope::testing {

// In Gb/s: those that the narrow engine receives from lanes.
inline constexpr std::array<std::uint32_t, 3> kLaneRates{10, 25, 40};

// A Rig with the Ethernet front end.
struct EthernetRig : Rig {
  EthernetRig(std::uint32_t rate, std::uint64_t seed);
  [[nodiscard]] std::uint64_t wire_ns(std::size_t bytes) const;

  std::uint32_t gbps;
  ethernet::ReplayLog log;
};

// RoCE v2 over IPv4 of that size, from 60 bytes up, whose PSN and payload follow from `number`.
Packet roce_frame(std::size_t bytes, std::uint32_t number);
std::uint32_t number_of(const Saved& roce_frame);
// The same directions and bytes, in the same order, and without errors.
void expect_good_frames(const std::vector<Saved>& recorded, const Packets& sent);

// InfiniBand's packets as RoCE of all kinds, behind up to three tags. The LRH goes into fields of
// the same width; for_ethernet() renames them. Link packets become other frames. A share of the
// frames is cut or has wrong bits anywhere.
Packets as_frames(const Packets& packets, Random& random, double damaged_share);
std::string for_ethernet(std::string trigger);

// What the model's link makes of the frames.
std::vector<Saved> ideal_records(const Packets& frames);

}  // namespace ibscope::testing
