#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ibscope/protocol/description.hpp"
#include "ibscope/protocol/probe_tables.hpp"
#include "ibscope/trigger/tables.hpp"

// The frames of a probe, which records a user's own bus. docs/reference/probe-format.md has their
// layout.
namespace ibscope::probe {

// A wider field is shown as bytes, and cannot be in a key or have named values.
inline constexpr std::uint32_t kWidestNumber = 64;

struct Field {
  std::string name;
  std::uint32_t bits = 0;
  std::uint32_t at = 0;  // Its first bit in the frame
  std::vector<protocol::ValueName> values;
  std::vector<std::uint64_t> bad_values;  // They report a failure
};

// Which channel's frames another one answers.
struct Answers {
  std::string channel;
  std::vector<std::pair<std::string, std::string>> key;  // Each is an own field and one of theirs
  std::string until;  // An own field that is not 0 in an answer's last frame. Empty for one frame
};

struct Channel {
  // Gives each field its place.
  void lay_out();
  // The header and the fields. A stream's payload follows them.
  [[nodiscard]] std::uint32_t head_bytes() const;
  // Its number among the fields, if the channel has it.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view field) const;

  std::string name;
  std::uint8_t dir = 0;
  bool is_stream = false;
  bool is_carrying = false;  // Its frames are those of Layout::carried, and have no head
  std::vector<Field> fields;
  std::optional<Answers> answers;
};

struct Layout {
  // For a ROM whose numbers are known only when the RTL is elaborated. Each gives a number's text.
  struct Numbers {
    std::function<std::string()> period_ps;
    std::function<std::string(std::size_t channel, std::size_t field)> bits;
    std::function<std::string(std::size_t channel, std::size_t field)> at;
  };

  // The text of its description.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string text(const Numbers& numbers) const;
  [[nodiscard]] std::optional<std::size_t> find(std::string_view channel) const;

  std::string name;
  std::uint64_t period_ps = 0;  // Of the bus's clock; 0 if it is not known
  bool has_unknowns = false;    // It comes from a waveform, where a field may be X or Z
  std::optional<hw::Protocol> carried;
  std::vector<Channel> channels;
};

class Description final : public protocol::Description {
 public:
  explicit Description(Layout described);

  // Null unless it is a probe's.
  static const Description* in(const protocol::Description* any) {
    return any != nullptr && any->protocol == hw::Protocol::kProbe
               ? static_cast<const Description*>(any)
               : nullptr;
  }

  // Of one of the probe's own frames. Nothing for a frame of a channel that it lacks.
  [[nodiscard]] std::optional<std::size_t> channel_of(const Record& frame) const;
  [[nodiscard]] const protocol::Field& field(std::size_t channel, std::size_t number) const {
    return fields[first_fields_[channel] + number];
  }

  const Layout layout;

 private:
  void add_fields(std::size_t number);

  std::vector<std::size_t> first_fields_;  // Of each channel, in `fields`
};

// Of the small form, unless its parameters say otherwise.
constexpr trigger::Capacity small_capacity(hw::Protocol matched) {
  return {.comparators = kSmallComparators,
          .gates = kSmallGates,
          .terms = kSmallTerms,
          .events = kSmallEvents,
          .states = kSmallStates,
          .counters = hw::kLeanCounters,
          .timers = hw::kLeanTimers,
          .values = 0,
          .tables = 0,
          .keys = 0,
          .windows = 0,
          .pairs = 0,
          .patterns = 0,
          .protocol = matched};
}

inline constexpr protocol::HeaderField kVersion{"", protocol::Header::kFrame, 0, 4};
inline constexpr protocol::HeaderField kChannel{"", protocol::Header::kFrame, 4, 4};
inline constexpr protocol::HeaderField kPayloadAt{"", protocol::Header::kFrame, 8, 8};

// The bit that is set in a frame if that field of its channel is X or Z.
constexpr std::uint32_t unknown_bit(std::size_t field) {
  return kHeaderBits + static_cast<std::uint32_t>(field);
}

// The header of a channel's fields, which is the whole frame.
constexpr protocol::Header header_of(std::size_t channel) {
  return protocol::own_header(hw::Protocol::kProbe,
                              kFirstChannelAnchor + static_cast<std::uint32_t>(channel));
}

}  // namespace ibscope::probe
