#pragma once

#include <cstdint>
#include <vector>

#include "ibscope/record.hpp"

namespace ibscope::sim {

// What is done to one of a packet's 10-bit codes.
enum class Flaw : std::uint8_t { kNone, kFlippedBit, kBadCode, kDisparity };

// A packet or an ordered set for the link to carry. Kind::kLinkState is a pause, after which the
// direction has another width.
struct Packet {
  Kind kind = Kind::kDataPacket;
  std::uint8_t dir = 0;
  bool marked_bad = false;    // Ends with EBP, or with a wrong FCS
  std::uint64_t time_ns = 0;  // Since 1970
  std::vector<std::uint8_t> bytes;
  Flaw flaw = Flaw::kNone;
  std::uint8_t lanes = 0;      // Of Kind::kLinkState
  std::uint32_t flaw_bit = 0;  // Counted in the codes of the bytes
  // Unless it is 0, a capture had only so many of the bytes, and the rest is made up.
  std::uint32_t captured_bytes = 0;
  // Of a file's packet: what the file says, and whether it is in a stream of another front end.
  std::uint8_t errors = 0;
  bool is_carried = false;
};

class PacketSource {
 public:
  virtual ~PacketSource() = default;
  // Null at the end. The packet is the caller's to change or empty, until the next call.
  virtual Packet* next() = 0;
};

// Sends the packets of a list.
class PacketList final : public PacketSource {
 public:
  explicit PacketList(std::vector<Packet> packets) : packets_(std::move(packets)) {}

  Packet* next() override { return next_ == packets_.size() ? nullptr : &packets_[next_++]; }

 private:
  std::vector<Packet> packets_;
  std::size_t next_ = 0;
};

// The packet as a trace holds it. The record points into the packet.
Record to_record(const Packet& packet);

}  // namespace ibscope::sim
