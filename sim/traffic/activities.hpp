#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "ibscope/protocol/builder.hpp"
#include "random.hpp"
#include "traffic/generator.hpp"

namespace ibscope::sim {

// Where the packets of one end of a connection go.
struct Route {
  // Nothing for a packet that carries no data of a connection.
  static std::optional<Route> of(const Packet& packet);

  std::uint32_t slid = 0;
  std::uint32_t dlid = 0;
  std::uint32_t qp = 0;  // No other end has the same
};

// Hosts that make the packets of whole exchanges, without times. Their LIDs count from 1, and the
// last is alone on its side of the link.
class Activities {
 public:
  Activities(const TrafficOptions& options, Random& random);

  // Adds at least one packet.
  void perform(Activity activity, std::deque<Packet>& packets);
  Packet link_packet(std::uint8_t dir);
  // The answer to a mark on that route.
  Packet cnp(const Route& marked, std::uint8_t dir);

 private:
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

  [[nodiscard]] std::uint32_t lid(std::uint8_t dir) const;
  [[nodiscard]] std::uint32_t qp(std::uint8_t dir) const;
  Requester& requester();
  Packet finish(std::uint8_t dir, protocol::PacketBuilder& builder);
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
  std::uint32_t sender_ = 0;  // Which host, if several share direction 0
  std::uint32_t connection_ = 0;
  bool grh_ = false;

  std::vector<Requester> requesters_;  // By QP
  std::uint64_t turns_ = 0;
  std::array<std::uint32_t, hw::kDirections> blocks_sent_{};
  std::uint32_t datagrams_ = 0;
  std::uint32_t streamed_ = 0;
};

}  // namespace ibscope::sim
