#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "ibscope/protocol/builder.hpp"
#include "random.hpp"
#include "traffic/generator.hpp"

namespace ibscope::sim {

// Two hosts that make the packets of whole exchanges, without times.
class Activities {
 public:
  Activities(const TrafficOptions& options, Random& random) : options_(options), random_(random) {}

  // Adds at least one packet.
  void perform(Activity activity, std::deque<Packet>& packets);
  Packet link_packet(std::uint8_t dir);

 private:
  static constexpr std::size_t kConnections = 4;

  // One end of a reliable connection, as a requester.
  struct Requester {
    std::uint32_t psn = 0;
    std::uint32_t messages = 0;
  };

  // The opcodes of a message's packets.
  struct Series {
    std::uint8_t first;
    std::uint8_t middle;
    std::uint8_t last;
    std::uint8_t only;
  };

  protocol::PacketBuilder start(std::uint8_t dir, std::uint8_t opcode, std::uint32_t payload);
  void emit(std::uint8_t dir, protocol::PacketBuilder& builder);
  void fill(std::span<std::uint8_t> bytes);
  std::uint32_t payload_size();

  void reliable(Activity activity);
  std::uint32_t message(std::uint8_t dir, Series series, std::uint32_t bytes, std::uint32_t psn);
  void datagram();
  void mad();
  void stream();
  void any();

  const TrafficOptions& options_;
  Random& random_;
  std::deque<Packet>* packets_ = nullptr;

  // Of the exchange that is being made.
  std::uint8_t dir_ = 0;
  std::size_t connection_ = 0;
  bool grh_ = false;

  std::array<std::array<Requester, kConnections>, hw::kDirections> requesters_{};
  std::array<std::uint32_t, hw::kDirections> blocks_sent_{};
  std::uint32_t datagrams_ = 0;
  std::uint32_t streamed_ = 0;
};

}  // namespace ibscope::sim
