#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "ibscope/protocol/packet.hpp"
#include "ibscope/protocol/upli_tables.hpp"

// The frames of UALink's UPLI: one for each valid beat or credit return.
namespace ibscope::upli {

constexpr const ChannelInfo& info(Channel channel) {
  return kChannels[static_cast<std::size_t>(channel)];
}
constexpr const SignalInfo& info(Signal signal) {
  return kSignals[static_cast<std::size_t>(signal)];
}

// The bit of the field `present` that stands for a field. 0 for one that every frame has.
constexpr std::uint32_t presence_bit(const protocol::HeaderField& field) {
  return kPresenceBits[protocol::anchor_of(field.header)];
}

// Such as "read". Empty for a code that is not in the table.
constexpr std::string_view command_name(std::uint64_t code) {
  for (const CommandInfo& command : kCommands) {
    if (command.code == code) return command.name.substr(command.name.find('.') + 1);
  }
  return {};
}

// Whether its response is a read response.
constexpr bool fetches(std::uint64_t command) { return command == kRead || command == kAtomic; }

// What a trace lacks if a waveform has no signals for the channel with that name.
constexpr Omitted omitted_by_absent_channel(std::string_view channel) {
  const bool has_responses =
      channel == info(Channel::kReadResponse).name || channel == info(Channel::kWriteResponse).name;
  return has_responses ? omitted::kMaybeData : 0;
}

// A view of a frame's bytes, which may be cut short.
class Frame {
 public:
  explicit Frame(Bytes bytes) : bytes_(bytes) {}

  [[nodiscard]] Channel channel() const {
    return static_cast<Channel>(protocol::read_field(bytes_, kChannel));
  }
  [[nodiscard]] bool is_credit() const { return protocol::read_field(bytes_, kCredit) != 0; }
  [[nodiscard]] std::uint8_t dir() const { return info(channel()).dir ^ (is_credit() ? 1 : 0); }

  [[nodiscard]] std::optional<std::uint64_t> get(const protocol::HeaderField& field) const {
    const std::uint32_t bit = presence_bit(field);
    if ((protocol::read_field(bytes_, kPresent) & bit) != bit ||
        field.bit + field.bits > 8 * bytes_.size())
      return std::nullopt;
    return static_cast<std::uint64_t>(protocol::read_bits(bytes_, field.bit, field.bits));
  }
  [[nodiscard]] bool has_added() const {
    return protocol::read_field(bytes_, kVersion) == kAddedVersion;
  }
  // Of the signals that a user has added.
  [[nodiscard]] Bytes added() const { return up_to(data_at()).subspan(up_to(kFrameBytes).size()); }
  [[nodiscard]] std::uint32_t data_at() const {
    return kFrameBytes + (has_added() ? kAddedBytes : 0);
  }
  [[nodiscard]] Bytes data() const { return bytes_.subspan(up_to(data_at()).size()); }

 private:
  [[nodiscard]] Bytes up_to(std::size_t end) const {
    return bytes_.first(std::min(bytes_.size(), end));
  }

  Bytes bytes_;
};

// Fills in what follows from the bytes of a record that is a frame.
inline void classify(Record& record) {
  const Frame frame(record.bytes);
  record.protocol = hw::Protocol::kUalink;
  record.kind = frame.is_credit() ? Kind::kLinkPacket : Kind::kDataPacket;
  record.dir = frame.dir();
  if (frame.get(kUnknown) == 1U) record.errors = error_bit(hw::Error::kCode);
}

}  // namespace ibscope::upli
