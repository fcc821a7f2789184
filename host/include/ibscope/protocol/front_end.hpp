#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/protocol/fields.hpp"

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

  // Its fields, and where a packet has the headers that they are in.
  void (*place_headers)(const Record&, Layout&) = nullptr;
  std::vector<Field> fields;
  std::string_view opcode_field;
  std::vector<Opcode> opcodes;
  std::optional<HeaderField> virtual_lane;

  // How much of the link a packet takes.
  std::uint32_t framing_bytes = 0;      // The wire adds them to each packet, and no trace has them
  bool headers_have_own_wires = false;  // Then only the payload counts as traffic
  double line_bits_per_bit = 0;         // Of the line code; 0 for a parallel bus, which has none

  [[nodiscard]] bool has_line_code() const { return line_bits_per_bit > 0; }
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
// Null if no front end has that link type for private use.
const FrontEnd* front_end_with_link_type(std::uint32_t link_type);

// Nothing for a link packet, and for a packet that has no such field.
std::optional<std::uint32_t> virtual_lane_of(const Subject& subject);

}  // namespace ibscope::protocol
