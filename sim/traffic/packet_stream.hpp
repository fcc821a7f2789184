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
  // Whether the reader had asked for the end of the stream by the last flush.
  [[nodiscard]] bool is_asked_to_end() const { return is_asked_to_end_; }
  // Sends what waits. If it was asked to end, the reader then counts as gone.
  void close();

 private:
  Descriptor socket_;
  std::vector<std::uint8_t> waiting_;
  bool is_asked_to_end_ = false;
};

class PacketReceiver final : public PacketSource {
 public:
  // Without lanes, it throws InputError for what only they can carry.
  PacketReceiver(int socket, bool has_lanes);

  Packet* next() override;
  void ask_to_end() const;

 private:
  bool take(std::span<std::uint8_t> bytes);

  int socket_;
  bool has_lanes_;
  std::vector<std::uint8_t> buffer_;
  Bytes unread_;
  Packet packet_;
};

}  // namespace ibscope::sim
