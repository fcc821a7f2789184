#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ibscope/protocol/packet.hpp"

namespace ibscope::protocol {

// Makes a well-formed packet: choose its shape, set fields, then seal it.
class PacketBuilder {
 public:
  static PacketBuilder transport(std::uint8_t opcode, std::size_t payload_bytes, bool grh = false);
  // `next_header` is 0 or 1. The payload is rounded up to whole words.
  static PacketBuilder raw(std::uint8_t next_header, std::size_t payload_bytes);
  static PacketBuilder link();

  // Does nothing if the packet lacks the field.
  PacketBuilder& set(const HeaderField& field, Value value);
  std::span<std::uint8_t> from(Header header);

  // Fills in the CRCs and gives up the bytes.
  std::vector<std::uint8_t> seal();

 private:
  PacketBuilder(Kind kind, std::size_t bytes) : kind_(kind), bytes_(bytes) {}
  void set_length(std::size_t before_vcrc);

  Kind kind_;
  std::vector<std::uint8_t> bytes_;
};

// Makes the VCRC or LPCRC right for the bytes as they are.
void reseal_variant_crc(std::span<std::uint8_t> packet);

}  // namespace ibscope::protocol
