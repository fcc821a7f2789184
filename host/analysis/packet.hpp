#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "analysis/endpoint.hpp"
#include "ibscope/protocol/fields.hpp"

namespace ibscope::analysis {

enum class Service : std::uint8_t { kRc, kUc, kRd, kUd, kXrc };
inline constexpr std::array<std::string_view, 5> kServiceNames{"rc", "uc", "rd", "ud", "xrc"};

constexpr bool is_reliable(Service service) {
  return service != Service::kUc && service != Service::kUd;
}

enum class Operation : std::uint8_t {
  kSend,
  kWrite,
  kRead,
  kCompareSwap,
  kFetchAdd,
  kResync,
  kAcknowledge
};
inline constexpr std::array<std::string_view, 7> kOperationNames{
    "send", "write", "read", "compare_swap", "fetch_add", "resync", "acknowledge"};

constexpr bool is_atomic(Operation operation) {
  return operation == Operation::kCompareSwap || operation == Operation::kFetchAdd;
}
// Whether it takes more than an ACK to answer it.
constexpr bool fetches(Operation operation) {
  return operation == Operation::kRead || is_atomic(operation);
}

template <typename Enum, std::size_t N>
constexpr std::string_view name_in(const std::array<std::string_view, N>& names, Enum value) {
  return names[static_cast<std::size_t>(value)];
}

// The part that an opcode plays in a message.
struct Role {
  Service service = Service::kRc;
  Operation operation = Operation::kSend;
  bool starts = true;
  bool ends = true;
};

// A packet with a known opcode, whose transport headers were captured whole.
struct Packet {
  static std::optional<Packet> of(const protocol::Subject& subject);

  [[nodiscard]] std::uint64_t frame() const { return subject.frame; }
  [[nodiscard]] std::uint64_t time_ns() const { return subject.record.time_ns; }
  [[nodiscard]] bool has(protocol::Header header) const { return subject.layout.has(header); }
  [[nodiscard]] Bytes payload() const { return subject.layout.from(protocol::Header::kPayload); }
  [[nodiscard]] std::uint32_t read(const protocol::HeaderField& field) const {
    return protocol::read_field(subject.layout.from(field.header), field);
  }

  const protocol::Subject& subject;
  const protocol::OpcodeInfo& opcode;
  Role role;
  Endpoint src;  // Only a datagram says which QP sent it
  Endpoint dst;
};

// A field that the table has for certain; 0 if the subject lacks it.
std::uint64_t number_of(std::string_view field, const protocol::Subject& subject);
Bytes bytes_named(std::string_view field, const protocol::Subject& subject);

// The cause in a NAK's syndrome.
std::string_view nak_name(std::uint32_t code);
inline constexpr std::uint32_t kSequenceNak = 0;
enum Syndrome : std::uint8_t { kAck = 0, kRnr = 1, kNak = 3 };

}  // namespace ibscope::analysis
