#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ethernet/speed.hpp"
#include "traffic/generator.hpp"

// Seeded RoCE traffic. Host N has the addresses 02:00:00:00:00:N, 10.0.0.N and fd00::N.
namespace ibscope::ethernet {

// When the last host stops those on the other side of the link.
struct PausePlan {
  struct Span {
    std::uint64_t from_ns = 0;
    std::uint64_t to_ns = 0;
  };

  // A pause of that length starts at each multiple of the period, but not at 0.
  std::uint64_t length_ns = 0;
  std::uint64_t period_ns = 0;
  std::optional<Span> storm;      // One more pause. Those that would touch it are left out
  bool is_of_whole_link = false;  // With pause frames, and not with PFC
  bool is_ignored = false;        // The senders go on, as faulty ones would
};

struct RoceOptions {
  Carrier carrier = Carrier::kRoceIpv4;
  std::vector<std::uint16_t> vlans;  // The outer tag first
  std::uint8_t priority = 3;         // In the tags, in the top bits of the DSCP, and in PFC frames
  PausePlan pauses;
};

// A packet's bytes are a frame from its destination address to the last byte before the FCS, and
// `marked_bad` asks for a bad FCS. The rate is `speed.gbps`, or else kDefaultGbps. Ethernet
// has no link packets and no subnet manager, so those activities are left out. Throws InputError.
std::unique_ptr<sim::PacketSource> generate_traffic(const sim::TrafficOptions& traffic,
                                                    const RoceOptions& roce = {});

// Such a packet as a trace holds it. The record points into the packet.
Record record_of_generated(const sim::Packet& packet);

}  // namespace ibscope::ethernet
