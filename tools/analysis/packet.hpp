#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "analysis/endpoint.hpp"
#include "ibscope/protocol/constants.hpp"
#include "ibscope/protocol/fields.hpp"
#include "ibscope/protocol/roce.hpp"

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
  kFlush,
  kAtomicWrite,
  kAcknowledge,
  kUnknown
};
inline constexpr std::array<std::string_view, 10> kOperationNames{
    "send",   "write", "read",         "compare_swap", "fetch_add",
    "resync", "flush", "atomic_write", "acknowledge",  "unknown"};

constexpr bool is_atomic(Operation operation) {
  return operation == Operation::kCompareSwap || operation == Operation::kFetchAdd;
}
// FLUSH and ATOMIC WRITE get a read response without data.
constexpr bool is_answered_like_read(Operation operation) {
  return operation == Operation::kRead || operation == Operation::kFlush ||
         operation == Operation::kAtomicWrite;
}
// Whether it takes more than an ACK to answer it.
constexpr bool fetches(Operation operation) {
  return is_answered_like_read(operation) || is_atomic(operation);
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

inline constexpr std::uint32_t kSequenceNak = 0;
enum Syndrome : std::uint8_t { kAck = 0, kRnr = 1, kNak = 3 };

// A packet of a QP, with the headers that say which QP it goes to and what it answers.
struct Packet {
  Packet(const protocol::Subject& its_subject, const protocol::OpcodeInfo& its_opcode,
         Role its_role)
      : subject(its_subject), opcode(its_opcode), role(its_role), psn_(read(protocol::kBthPsn)) {}

  // Nothing for a packet without a BTH, for a CNP, and if the capture has cut those headers.
  static std::optional<Packet> of(const protocol::Subject& subject);
  // Nothing for anything but a CNP.
  static std::optional<Packet> of_cnp(const protocol::Subject& subject);

  [[nodiscard]] std::uint64_t frame() const { return subject.frame; }
  [[nodiscard]] std::uint64_t time_ns() const { return subject.record.time_ns; }
  [[nodiscard]] bool has(protocol::Header header) const { return subject.layout.has(header); }
  [[nodiscard]] Bytes payload() const { return subject.layout.from(protocol::Header::kPayload); }
  [[nodiscard, gnu::always_inline]] std::uint32_t read(const protocol::HeaderField& field) const {
    return protocol::read_field(subject.layout.from(field.header), field);
  }
  [[nodiscard]] std::uint32_t psn() const { return psn_; }
  // Whether the capture has all of the header.
  [[nodiscard]] bool holds(protocol::Header header) const {
    return subject.layout.from(header).size() >= protocol::info(header).bytes;
  }
  [[nodiscard]] std::optional<std::uint32_t> dma_length() const {
    return holds(protocol::Header::kReth) ? std::optional(read(protocol::kRethDmalen))
                                          : std::nullopt;
  }
  [[nodiscard]] bool wants_answer() const {
    return is_reliable(role.service) && (read(protocol::kBthA) != 0 || fetches(role.operation));
  }
  [[nodiscard]] bool refuses() const {
    const std::uint32_t syndrome = read(protocol::kAethSyndromeOpcode);
    return syndrome == kNak || syndrome == kRnr;
  }
  [[nodiscard]] bool is_sequence_nak() const {
    return read(protocol::kAethSyndromeOpcode) == kNak &&
           read(protocol::kAethSyndromeErrorCode) == kSequenceNak;
  }
  // Equal for a packet and its retry or its copy, even if those went another way.
  [[nodiscard]] std::uint64_t digest() const;

  const protocol::Subject& subject;
  const protocol::OpcodeInfo& opcode;
  Role role;
  Endpoint src;  // Only a datagram says which QP sent it
  Endpoint dst;
  bool is_copy = false;      // The capture has shown it before
  bool may_be_copy = false;  // It is one, if later packets show that copies are usual

 private:
  std::uint32_t psn_;
};

// A field that the table has for certain; 0 if the subject lacks it.
std::uint64_t number_of(std::string_view field, const protocol::Subject& subject);
Bytes bytes_named(std::string_view field, const protocol::Subject& subject);

// The cause in a NAK's syndrome.
std::string_view nak_name(std::uint32_t code);
// A congestion notification, which has no place among a QP's PSNs.
constexpr bool is_cnp(std::uint32_t opcode) {
  return opcode == protocol::kCnpOpcode || opcode == protocol::kInfinibandCnpOpcode;
}

}  // namespace ibscope::analysis
