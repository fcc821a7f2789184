#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ibscope/protocol/packet.hpp"
#include "ibscope/text_buffer.hpp"

namespace ibscope::analysis {

// A LID; for RoCE an IP address or a GID; on an accelerator fabric, an accelerator's number.
struct Address {
  enum class Type : std::uint8_t { kAny, kLid, kIpv4, kGid, kAccelerator };

  static Address lid(std::uint64_t value) { return {value, 0, Type::kLid}; }
  static Address of(Bytes ipv4_or_gid) {
    if (ipv4_or_gid.size() == 4)
      return {load_big<std::uint32_t>(ipv4_or_gid.data()), 0, Type::kIpv4};
    return {load_big<std::uint64_t>(&ipv4_or_gid[8]), load_big<std::uint64_t>(ipv4_or_gid.data()),
            Type::kGid};
  }

  void append_to(TextBuffer& text) const;
  [[nodiscard]] std::string text() const;
  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the implied `!= 0` for a pointer.
  std::strong_ordering operator<=>(const Address&) const = default;

  std::uint64_t low = 0;
  std::uint64_t high = 0;
  Type type = Type::kAny;
};

// A queue pair, or for RD an end-to-end context.
struct Endpoint {
  // "4/0x48", "10.0.0.1/17", or just the QP for any address. Throws InputError.
  static Endpoint parse(std::string_view text);

  void append_to(TextBuffer& text) const;
  [[nodiscard]] std::string text() const;
  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the implied `!= 0` for a pointer.
  std::strong_ordering operator<=>(const Endpoint&) const = default;

  Address address;
  std::optional<std::uint32_t> qp;
};

}  // namespace ibscope::analysis
