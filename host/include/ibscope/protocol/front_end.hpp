#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/protocol/description.hpp"

namespace ibscope::protocol {

// A name that an expression may use for one value of a front end's opcode field.
struct Opcode {
  std::string_view name;
  std::uint8_t code = 0;
};

// What a front end makes of a frame that has its link type.
enum class Recognition : std::uint8_t {
  kOwn,
  kOtherVersion,  // It has the size of an own frame, but a layout that this program does not know
  kForeign,       // Some other program uses the same link type
};

// What a file says of a frame whose link type is a public one.
struct Captured {
  std::uint32_t link_type = 0;
  std::uint32_t crc_bytes = 0;  // It ends in so many bytes of the link's CRC
  bool enters_tunnels = true;   // Otherwise it is taken as it was on the link
};

// What such a frame tells of its direction, for a capture that does not say.
struct Addresses {
  std::optional<std::uint8_t> side;  // By its network addresses: the lower one sends in direction 0
  // On the link. Each is 0 unless the frame names one port.
  std::uint64_t sender = 0;
  std::uint64_t receiver = 0;
};

// All that the host library knows about one protocol. Each front end defines its own in
// host/NAME/descriptor.cpp, as `ibscope::NAME::host_descriptor()`.
struct FrontEnd {
  std::string_view name;    // As --protocol takes it
  std::string_view title;   // As messages show it
  hw::Protocol protocol{};  // As the BusEngine's identity block gives it

  // How its packets are stored in a trace.
  std::uint32_t link_type = 0;
  // For a link type that is meant for private use, and so proves nothing. Given a record with its
  // bytes, it decides whose frame that is, and sets what else the bytes tell, such as the kind.
  Recognition (*recognise)(Record&) = nullptr;
  std::string frame_format;            // What `recognise` accepts, for error messages
  bool frames_show_direction = false;  // Otherwise the trace stores the direction beside each
  // The link types of other programs' captures that have its frames, with or without their first
  // header. `read_captured` sets what a frame's bytes tell. In its own traces, the frames have
  // their direction and errors in pcapng's standard flags.
  std::vector<std::uint32_t> public_link_types;
  Addresses (*read_captured)(Record&, const Captured&) = nullptr;

  // Its fields, and where a packet has the headers that they are in.
  void (*place_headers)(const Record&, Layout&) = nullptr;
  std::vector<Field> fields;
  // For one whose fields, or some of them, a user names. It gets the lines after the first.
  std::unique_ptr<Description> (*read_description)(std::span<const DescriptionLine>) = nullptr;
  bool needs_description = false;  // Its frames mean nothing without one
  // For one whose packets another front end's stream may carry: the header that they start with,
  // and the errors that the RTL finds in one.
  std::optional<Header> first_header;
  std::uint8_t (*check_carried)(Record&) = nullptr;
  std::string_view opcode_field;
  std::vector<Opcode> opcodes;
  std::optional<HeaderField> virtual_lane;
  bool carries_transport = false;  // Some of its packets have InfiniBand's BTH, and what follows it
  bool is_padded = false;          // Its matcher sees hw::kPadBytes before anchor 0
  std::array<std::string_view, hw::kErrorNames.size()> own_error_names;  // Empty for the usual one

  // How much of the link a packet takes.
  std::uint32_t framing_bytes = 0;      // The wire adds them to each packet, and no trace has them
  bool headers_have_own_wires = false;  // Then only the payload counts as traffic
  double line_bits_per_bit = 0;         // Of the line code; 0 for a parallel bus, which has none
  bool records_codes = false;           // Its RTL can record each byte's code too
  // For one with a line code. A link is "4X QDR" or "down", say, with whatever is unusual. `gbps`
  // is the rate of the data, or 0 if the state does not tell.
  std::string (*describe_link)(const hw::LinkState&) = [](const hw::LinkState&) {
    return std::string("down");
  };
  double (*gbps)(const hw::LinkState&) = [](const hw::LinkState&) { return 0.0; };
  // A sentence on why a link may stay in that state, without its full stop; or nothing.
  std::string_view (*likely_cause)(const hw::LinkState&) = [](const hw::LinkState&) {
    return std::string_view();
  };

  [[nodiscard]] bool has_line_code() const { return line_bits_per_bit > 0; }
  [[nodiscard]] std::string_view error_name(std::size_t bit) const {
    return own_error_names[bit].empty() ? hw::kErrorNames[bit] : own_error_names[bit];
  }
};

// Those of this program, in the order of front_ends.cmake.
std::span<const FrontEnd* const> front_ends();
// Two front ends with one number or link type would decode each other's packets, so the program
// refuses to work at all. Throws InputError.
void require_distinct(std::span<const FrontEnd* const> all);
// Throws IoError for a number that this program does not know.
const FrontEnd& front_end(hw::Protocol protocol);
// In any letter case. Throws InputError, with the names that there are.
const FrontEnd& front_end_named(std::string_view name);
// Null if no front end has that link type, for private use or among its public ones.
const FrontEnd* front_end_with_link_type(std::uint32_t link_type);

// Nothing for a link packet, and for a packet that has no such field.
inline std::optional<std::uint32_t> virtual_lane_of(const Subject& subject) {
  const std::optional<HeaderField>& field = front_end(subject.record.protocol).virtual_lane;
  if (!field || subject.record.kind != Kind::kDataPacket || !subject.layout.has(field->header))
    return std::nullopt;
  return read_field(subject.layout.from(field->header), *field);
}

}  // namespace ibscope::protocol
