#pragma once

#include <vector>

#include "ibscope/descriptor.hpp"
#include "traffic/packet_source.hpp"

// Packets on their way from a process that runs a script to one that records, over a socket. Both
// run the same program, so this is no format.
namespace ibscope::sim {

class PacketSender {
 public:
  explicit PacketSender(Descriptor socket) : socket_(std::move(socket)) {}

  // Waits until the other side has begun to read. False if it has ended instead.
  bool await_reader();
  void send(const Packet& packet);
  void flush();
  [[nodiscard]] bool reader_has_left() const { return !socket_; }

 private:
  Descriptor socket_;
  std::vector<std::uint8_t> waiting_;
};

class PacketReceiver final : public PacketSource {
 public:
  // Without lanes, it throws InputError for what only they can carry.
  PacketReceiver(int socket, bool has_lanes);

  Packet* next() override;

 private:
  bool take(std::span<std::uint8_t> bytes);

  int socket_;
  bool has_lanes_;
  std::vector<std::uint8_t> buffer_;
  Bytes unread_;
  Packet packet_;
};

}  // namespace ibscope::sim
