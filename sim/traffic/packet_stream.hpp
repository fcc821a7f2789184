#pragma once

#include "traffic/channel.hpp"
#include "traffic/packet_source.hpp"

// Packets on their way from a process that runs a script to one that records.
namespace ibscope::sim {

void send_packet(Channel& recorder, const Packet& packet);

class PacketReceiver final : public PacketSource {
 public:
  // Tells the source that the recorder is ready. Without lanes, next() throws InputError for what
  // only they can carry.
  PacketReceiver(Channel& source, bool has_lanes);

  Packet* next() override;

 private:
  Channel& source_;
  bool has_lanes_;
  bool has_ended_ = false;
  Packet packet_;
};

}  // namespace ibscope::sim
