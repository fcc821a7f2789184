#pragma once

#include <cstdint>
#include <span>

#include "ibscope/bytes.hpp"
#include "ibscope/hw.hpp"
#include "ibscope/omitted.hpp"

namespace ibscope {

namespace protocol {
class Description;
}

using Kind = hw::Kind;

constexpr std::uint8_t error_bit(hw::Error error) {
  return static_cast<std::uint8_t>(1U << static_cast<unsigned>(error));
}

// What a packet came in. A device gives native ones, which are as its front end took them off the
// link. A file's reader tells RoCE from the other frames of a network, and from those of no front
// end.
enum class Carrier : std::uint8_t { kNative, kRoceV1, kRoceIpv4, kRoceIpv6, kOther };

// Of one recording.
inline constexpr std::size_t kMostCards = 16;

// One event on the link, from a device or a file. The spans belong to whoever made the record,
// and last until it makes the next.
struct Record {
  Kind kind = Kind::kDataPacket;
  std::uint8_t dir = 0;
  std::uint8_t errors = 0;  // A sum of error_bit()s
  bool trigger = false;
  std::uint64_t time_ns = 0;  // Since 1970
  Bytes bytes;                // Packets only
  std::uint32_t original_length = 0;
  std::span<const std::uint16_t> codes;  // None, or one packed hw::RawCode per byte
  hw::Gap gap;                           // Kind::kGap only
  hw::LinkState link_state;              // Kind::kLinkState only
  hw::OutputChange output;               // Kind::kOutput only
  std::uint8_t ext = 0;                  // The breakout inputs
  hw::Protocol protocol =
      hw::Protocol::kInfiniband;  // Whose fields a packet has, or whose link a state is
  Carrier carrier = Carrier::kNative;
  Omitted omitted = 0;  // From a device: what the filter of its run can leave out
  // Of a network's frame: where its IP header, its GRH or the like is, and which of them it is. For
  // RoCE in a tunnel, and for a mirror's copy of any frame, that is the innermost.
  bool has_link_header = false;
  bool is_unwrapped = false;   // It lies where no hardware looks: in a tunnel, or behind many tags
  bool is_carried = false;     // From a device: it is of the protocol that its description carries
  std::uint8_t card = 0;       // In a recording from several analyzers: which of them it is from
  bool is_of_several = false;  // From a file: that is such a recording
  std::uint16_t network_at = 0;
  std::uint16_t network_type = 0;
  std::uint16_t mirrored_at = 0;  // In ERSPAN: where the frame that was on the link starts
  const protocol::Description* description = nullptr;  // Of its device or trace, if that has one

  // Packets are the records that have a frame number.
  [[nodiscard]] constexpr bool is_packet() const {
    return kind == Kind::kDataPacket || kind == Kind::kLinkPacket;
  }
  // Whether packets may have passed unrecorded here.
  [[nodiscard]] constexpr bool is_break() const {
    // A gap that counts nothing at all has lost an unknown number.
    if (kind == Kind::kGap) return gap.packets != 0 || gap.others == 0;
    return kind == Kind::kEnd || (kind == Kind::kLinkState && !link_state.up);
  }
  [[nodiscard]] constexpr bool is_native(hw::Protocol of) const {
    return protocol == of && carrier == Carrier::kNative;
  }
  [[nodiscard]] constexpr bool is_roce() const {
    return carrier >= Carrier::kRoceV1 && carrier <= Carrier::kRoceIpv6;
  }
  // The protocol whose decoders make messages of it.
  [[nodiscard]] constexpr hw::Protocol transport() const {
    return is_roce() ? hw::Protocol::kInfiniband : protocol;
  }
  // A frame of a link type that no front end knows. It keeps the default protocol.
  [[nodiscard]] constexpr bool is_foreign() const {
    return carrier == Carrier::kOther && protocol == hw::Protocol::kInfiniband;
  }
  [[nodiscard]] constexpr bool has_direction() const {
    return kind <= Kind::kLinkState && !is_foreign();
  }
  [[nodiscard]] constexpr bool has(hw::Error error) const {
    return (errors & error_bit(error)) != 0;
  }
};

}  // namespace ibscope
