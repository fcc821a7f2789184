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

// The named values of Header are InfiniBand's, which RoCE shares. Any other front end numbers its
// own headers by their anchors, which are the numbers that its RTL gives them for the matcher.
inline constexpr std::uint32_t kAnchors = 32;
constexpr Header own_header(hw::Protocol protocol, std::uint32_t anchor) {
  return static_cast<Header>(static_cast<std::uint32_t>(protocol) << 8 |
                             (kHeaders.size() + anchor));
}
constexpr hw::Protocol protocol_of(Header header) {
  return static_cast<hw::Protocol>(static_cast<std::uint32_t>(header) >> 8);
}
constexpr bool is_named(Header header) {
  return static_cast<std::size_t>(header) < kHeaders.size();
}
constexpr std::uint8_t anchor_of(Header header) {
  return static_cast<std::uint8_t>(static_cast<std::size_t>(header) -
                                   (is_named(header) ? 0 : kHeaders.size()));
}
// These two mean the same, and have the same anchors, in every front end.
constexpr bool is_common(Header header) {
  return header == Header::kFrame || header == Header::kPayload;
}
// Those that RoCE has too.
constexpr bool is_transport(Header header) {
  return is_named(header) && header != Header::kLrh && header != Header::kRwh &&
         header != Header::kLink;
}
// Of a named header.
constexpr const HeaderInfo& info(Header header) {
  return kHeaders[static_cast<std::size_t>(header)];
}

// Where the headers of a packet are. A packet may be too short for those that it announces.
class Layout {
 public:
  // As the record's front end places them.
  explicit Layout(const Record& record);
  // Of an InfiniBand packet.
  Layout(Kind kind, Bytes packet);
  // Of an InfiniBand data packet, up to the BTH. That is all that the checks of length and CRC
  // need.
  static Layout of_base_headers(Bytes packet);

  // For front ends: the header starts at this byte. A payload lasts to the end of the packet. For
  // a named header, the result is where it ends.
  std::uint32_t place(Header header, std::uint32_t offset);
  // Adds a header that the packet lacks. `joined` has it, and then the packet, and must last.
  void put_in_front(Header header, Bytes joined) {
    const auto added = static_cast<std::uint16_t>(joined.size() - packet_.size());
    for (std::uint16_t& offset : offsets_) offset += added;
    end_ += added;
    payload_end_ += added;
    packet_ = joined;
    place(header, 0);
  }
  // Places all headers of an InfiniBand packet.
  void place_infiniband(Kind kind);
  // Places a BTH and all that follows it, for a packet whose ICRC ends at `end`.
  void place_transport(std::uint32_t bth_at, std::uint32_t end);

  [[nodiscard]] bool has(Header header) const {
    return (present_ >> index(header) & 1U) != 0 &&
           (is_named(header) || protocol_of(header) == protocol_);
  }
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
  static constexpr std::size_t index(Header header) { return static_cast<std::uint8_t>(header); }
  explicit Layout(Bytes packet) : packet_(packet) {}
  std::uint32_t place_base_headers(std::uint32_t next_header);
  // Of the headers after the BTH, and the payload.
  void place_rest(std::uint32_t next);

  Bytes packet_;
  std::uint64_t present_ = 0;
  std::uint32_t end_ = 0;
  std::uint32_t payload_end_ = 0;
  hw::Protocol protocol_{};
  std::array<std::uint16_t, kHeaders.size() + kAnchors> offsets_{};
  static_assert(kHeaders.size() + kAnchors <= 64, "present_ has a bit for each");
};

constexpr bool in_payload(Header header) {
  return header == Header::kPayload || header == Header::kMad;
}

inline std::uint32_t Layout::place(Header header, std::uint32_t offset) {
  present_ |= std::uint64_t{1} << index(header);
  offsets_[index(header)] = static_cast<std::uint16_t>(offset);
  return offset + (is_named(header) ? info(header).bytes : 0);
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
    if (header.empty()) return 0;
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
