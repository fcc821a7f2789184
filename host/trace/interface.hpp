#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "container.hpp"
#include "formats.hpp"

namespace ibscope::trace {

// An interface's comment that starts with this goes on with a protocol::Description.
inline constexpr std::string_view kDescriptionMark = "ibscope fields: ";

// In a recording from several cards, an interface's name is this, the card's number, ": " and its
// name.
inline constexpr std::string_view kCardMark = "card ";

// What a pcapng file says about one of its interfaces.
struct Interface {
  // From the body of its block, which has at least the fixed fields.
  static Interface of(const InputFile& file, ByteOrder order, Bytes body);

  // A packet's time, from its block's and from its ERF header's, which is 0 if there is none.
  [[nodiscard]] std::uint64_t time_of(std::uint64_t ticks, std::uint64_t erf_ns) const {
    return ticks_per_second == kNsPerSecond ? offset_ns + ticks : converted(ticks, erf_ns);
  }

  std::uint32_t link_type = 0;
  std::uint32_t snapshot_bytes = UINT32_MAX;
  std::uint32_t fcs_bytes = 0;
  std::optional<Omitted> declared;  // If it is ours
  const protocol::Description* description = nullptr;
  std::optional<std::uint8_t> card;
  std::string card_name;
  std::uint64_t offset_ns = 0;
  hw::Uint128 ticks_per_second = 1'000'000;

 private:
  [[nodiscard]] std::uint64_t converted(std::uint64_t ticks, std::uint64_t erf_ns) const;
};

}  // namespace ibscope::trace
