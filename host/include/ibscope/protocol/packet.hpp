#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "ibscope/protocol/tables.hpp"
#include "ibscope/record.hpp"

namespace ibscope::protocol {

using Value = hw::Uint128;

constexpr Value ones(std::uint32_t bits) {
  return bits >= 128 ? ~Value{0} : (Value{1} << bits) - 1;
}
constexpr const HeaderInfo& info(Header header) {
  return kHeaders[static_cast<std::size_t>(header)];
}

// Where the headers of a packet are, as its LRH and opcode say. A packet may be too short for them.
class Layout {
 public:
  Layout(Kind kind, Bytes packet);

  [[nodiscard]] bool has(Header header) const { return (present_ >> index(header) & 1U) != 0; }
  [[nodiscard]] std::uint32_t offset(Header header) const { return offsets_[index(header)]; }
  // From a header's first byte to the end of the packet, or of the payload for what is in it.
  // Empty if the packet lacks the header.
  [[nodiscard]] Bytes from(Header header) const;
  // Whether the packet has an ICRC: it has whole transport headers, and a length of 4n + 2.
  [[nodiscard]] bool has_icrc() const;
  // The least that the LRH calls for, CRCs included.
  [[nodiscard]] std::size_t shortest() const;

 private:
  static constexpr std::size_t index(Header header) { return static_cast<std::size_t>(header); }
  std::uint32_t place(Header header, std::uint32_t offset);
  void place_transport(std::uint32_t offset, std::uint32_t declared_bytes);

  Bytes packet_;
  std::uint32_t present_ = 0;
  std::uint32_t payload_end_ = 0;
  std::array<std::uint8_t, kHeaders.size()> offsets_{};
};

constexpr bool in_payload(Header header) {
  return header == Header::kPayload || header == Header::kMad;
}

// Up to 128 bits, counted from the top bit of the first byte. Bits beyond the bytes read as zero.
Value read_bits(Bytes bytes, std::uint32_t bit, std::uint32_t bits);
void write_bits(std::span<std::uint8_t> bytes, std::uint32_t bit, std::uint32_t bits, Value value);

inline std::uint32_t read_field(Bytes header, const HeaderField& field) {
  return static_cast<std::uint32_t>(read_bits(header, field.bit, field.bits));
}

}  // namespace ibscope::protocol
