#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "ibscope/protocol/constants.hpp"
#include "link/link_options.hpp"
#include "traffic/medium.hpp"
#include "traffic/packet_source.hpp"

namespace ibscope::sim {

enum Activity : std::uint8_t {
  kSend,
  kWrite,
  kRead,
  kAtomic,
  kDatagram,
  kMad,
  kCredit,
  kStream,
  kAny
};
inline constexpr std::array<std::string_view, 9> kActivityNames{
    "send", "write", "read", "atomic", "datagram", "mad", "link", "stream", "any"};

inline constexpr std::uint32_t kLargestMessage = 16 << 20;
inline constexpr std::uint32_t kMostSenders = 10'000;

struct TrafficOptions {
  std::uint64_t seed = 1;
  // It ends with whichever limit comes first.
  std::uint64_t packets = 1000;
  std::uint64_t bytes = UINT64_MAX;
  std::array<std::uint32_t, kActivityNames.size()> weights{4, 4, 2, 1, 1, 1, 2, 0, 0};
  std::uint32_t least_payload = 0;
  std::uint32_t most_payload = 2048;
  std::uint32_t mtu = protocol::kLargestMtu;
  double grh_share = 0;
  double fault_share = 0;
  // So many link packets after every `burst_interval` data packets of a direction.
  std::uint32_t burst_length = 0;
  std::uint32_t burst_interval = 0;
  LinkSpeed speed;
  double load = 0.5;
  std::uint64_t start_ns = 1'700'000'000'000'000'000;

  // For an incast: so many hosts take turns to send to one, in direction 0. Otherwise there are two
  // hosts, and both send.
  std::uint32_t senders = 0;
  // Of each connection's packets with data, so many have a congestion mark, evenly spread.
  double mark_share = 0;
  // From a mark to its CNP. The marks in between get no CNP of their own.
  std::uint64_t cnp_delay_ns = 4000;
  std::uint32_t senders_without_cnps = 0;  // The first so many
};

// Unanswered packets of one size, in each direction by turns: what fills a link.
TrafficOptions stream_of(std::uint64_t packets, std::uint32_t payload);

// The same options give the same packets. Throws InputError for options that make no traffic.
std::unique_ptr<PacketSource> generate_traffic(const TrafficOptions& options);
// The same on another link than InfiniBand.
std::unique_ptr<PacketSource> generate_traffic(const TrafficOptions& options,
                                               std::unique_ptr<Medium> medium);

std::vector<Packet> generate_all(const TrafficOptions& options);

}  // namespace ibscope::sim
