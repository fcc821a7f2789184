#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "ibscope/protocol/tables.hpp"
#include "ibscope/record.hpp"

namespace ibscope::protocol {

using Value = hw::Uint128;

constexpr Value ones(std::uint32_t bits) {
  return bits >= 128 ? ~Value{0} : (Value{1} << bits) - 1;
}
// The number of the lowest set bit of a value that has one.
constexpr std::uint32_t lowest_bit(Value value) {
  const auto low = static_cast<std::uint64_t>(value);
  return low != 0 ? std::countr_zero(low)
                  : 64 + std::countr_zero(static_cast<std::uint64_t>(value >> 64));
}
constexpr const HeaderInfo& info(Header header) {
  return kHeaders[static_cast<std::size_t>(header)];
}

// Where the headers of a packet are, as its LRH and opcode say. A packet may be too short for them.
class Layout {
 public:
  Layout(Kind kind, Bytes packet);
  // This one knows RoCE and UPLI too.
  explicit Layout(const Record& record);
  // Of a data packet, up to the BTH. That is all that the checks of length and CRC need.
  static Layout of_base_headers(Bytes packet);

  [[nodiscard]] bool has(Header header) const { return (present_ >> index(header) & 1U) != 0; }
  [[nodiscard]] std::uint32_t offset(Header header) const { return offsets_[index(header)]; }
  // From a header's first byte to the end of the packet, or of the payload for what is in it.
  // Empty if the packet lacks the header.
  [[nodiscard]] Bytes from(Header header) const;
  // On the wire, however little of it was captured.
  [[nodiscard]] std::uint32_t payload_bytes() const {
    return has(Header::kPayload) ? payload_end_ - std::min(payload_end_, offset(Header::kPayload))
                                 : 0;
  }
  // Where the lengths in the headers say that the ICRC ends.
  [[nodiscard]] std::uint32_t end() const { return end_; }
  // Whether the packet has an ICRC: it has whole transport headers, and a length of 4n + 2.
  [[nodiscard]] bool has_icrc() const;
  // The least that the LRH calls for, CRCs included.
  [[nodiscard]] std::size_t shortest() const;

 private:
  static constexpr std::size_t index(Header header) { return static_cast<std::size_t>(header); }
  explicit Layout(Bytes packet) : packet_(packet) {}
  std::uint32_t place(Header header, std::uint32_t offset);
  std::uint32_t place_base_headers(std::uint32_t next_header);
  void place_infiniband(Kind kind);
  void place_roce(const Record& record);
  void place_upli(const Record& record);
  // Of the headers after the BTH, and the payload.
  void place_rest(std::uint32_t next);

  Bytes packet_;
  std::uint64_t present_ = 0;
  std::uint32_t end_ = 0;
  std::uint32_t payload_end_ = 0;
  std::array<std::uint16_t, kHeaders.size()> offsets_{};
};

constexpr bool is_upli(Header header) { return header >= Header::kUpli; }

constexpr bool in_payload(Header header) {
  return header == Header::kPayload || header == Header::kMad;
}

inline std::uint32_t Layout::place(Header header, std::uint32_t offset) {
  present_ |= std::uint64_t{1} << index(header);
  offsets_[index(header)] = static_cast<std::uint16_t>(offset);
  return offset + info(header).bytes;
}

inline std::uint32_t Layout::place_base_headers(std::uint32_t next_header) {
  place(Header::kFrame, 0);
  std::uint32_t offset = place(Header::kLrh, 0);
  if (next_header == kLnhGlobal) offset = place(Header::kGrh, offset);
  if (next_header >= kLnhLocal) return place(Header::kBth, offset);
  return next_header == kLnhRaw ? place(Header::kRwh, offset) : offset;
}

inline Bytes Layout::from(Header header) const {
  const std::size_t end =
      in_payload(header) ? std::min<std::size_t>(packet_.size(), payload_end_) : packet_.size();
  if (!has(header) || offset(header) >= end) return {};
  return packet_.subspan(offset(header), end - offset(header));
}

inline std::size_t Layout::shortest() const {
  if (!has(Header::kBth)) return info(Header::kLrh).bytes + kVcrcBytes;
  return offset(Header::kBth) + info(Header::kBth).bytes + kIcrcBytes + kVcrcBytes;
}

inline bool Layout::has_icrc() const {
  return has(Header::kBth) && packet_.size() >= shortest() && packet_.size() % 4 == kVcrcBytes;
}

// Up to 128 bits, counted from the top bit of the first byte. Bits beyond the bytes read as zero.
Value read_bits(Bytes bytes, std::uint32_t bit, std::uint32_t bits);
void write_bits(std::span<std::uint8_t> bytes, std::uint32_t bit, std::uint32_t bits, Value value);

// For a field of up to 32 bits.
[[gnu::always_inline]] inline std::uint32_t read_field(Bytes header, const HeaderField& field) {
  const std::size_t word = field.bit / 32;
  const std::uint32_t end = field.bit % 32 + field.bits;
  if (end > 32 || header.size() < 4 * word + 4) {
    return static_cast<std::uint32_t>(read_bits(header, field.bit, field.bits));
  }
  return load_big<std::uint32_t>(&header[4 * word]) << field.bit % 32 >> (32 - field.bits);
}

inline Layout Layout::of_base_headers(Bytes packet) {
  Layout layout(packet);
  layout.place_base_headers(read_field(packet, kLrhLnh));
  return layout;
}

}  // namespace ibscope::protocol
