#include <fmt/core.h>

#include "ibscope/protocol/front_end.hpp"
#include "ibscope/protocol/upli.hpp"

namespace ibscope::ualink {
namespace {

using protocol::Header;
using protocol::Recognition;

constexpr std::uint32_t kLinkTypeUser0 = 147;

Recognition recognise(Record& record) {
  const upli::Frame frame(record.bytes);
  if (record.original_length != frame.data_at() &&
      record.original_length != frame.data_at() + upli::kDataBytes)
    return Recognition::kForeign;
  if (frame.get(upli::kVersion) != upli::kFrameVersion && !frame.has_added())
    return Recognition::kOtherVersion;
  upli::classify(record);
  return Recognition::kOwn;
}

// Each field that a frame may lack has a header of its own, which is the whole frame. So the
// hardware needs no comparator to learn whether the field is there.
void place_headers(const Record& record, protocol::Layout& layout) {
  layout.place(Header::kFrame, 0);
  const std::uint32_t present = protocol::read_field(record.bytes, upli::kPresent);
  for (const protocol::HeaderField& field : upli::kFields) {
    if ((upli::presence_bit(field) & ~present) == 0) layout.place(field.header, 0);
  }
  const upli::Frame frame(record.bytes);
  if (frame.has_added()) layout.place(upli::kAddedHeader, upli::kFrameBytes);
  if (record.original_length > frame.data_at()) layout.place(Header::kPayload, frame.data_at());
}

// The signals that a user has added. Each line is "field CHANNEL NAME BITS FIRST_BIT".
class AddedFields final : public protocol::Description {
 public:
  explicit AddedFields(std::span<const protocol::DescriptionLine> lines) {
    name = "upli";
    for (const protocol::DescriptionLine& line : lines) {
      const auto* const channel =
          std::ranges::find(upli::kChannels, line.name(1), &upli::ChannelInfo::name);
      const auto bits = static_cast<std::uint32_t>(line.number(3, 64));
      const auto at = static_cast<std::uint32_t>(line.number(4, 8 * upli::kAddedBytes - bits));
      if (line.keyword() != "field" || channel == upli::kChannels.end() || bits == 0) line.refuse();
      fields.push_back(
          {.name = keep(fmt::format("upli.{}.{}", channel->name, line.name(2))),
           .operand = {protocol::Source::kHeader, upli::kAddedHeader, at, bits},
           .guard = protocol::Guard::of(upli::kChannel, channel - upli::kChannels.begin())});
    }
  }
};

std::unique_ptr<protocol::Description> read_added(
    std::span<const protocol::DescriptionLine> lines) {
  return std::make_unique<AddedFields>(lines);
}

std::vector<protocol::Field> fields() {
  std::vector all{protocol::whole_header("upli", upli::kFrameHeader, upli::kFrameBytes)};
  for (const protocol::HeaderField& field : upli::kFields) all.push_back(protocol::field_of(field));
  return all;
}

std::vector<protocol::Opcode> commands() {
  std::vector<protocol::Opcode> all;
  all.reserve(upli::kCommands.size());
  for (const auto& [name, code] : upli::kCommands) all.push_back({name, code});
  return all;
}

}  // namespace

const protocol::FrontEnd& host_descriptor() {
  static const protocol::FrontEnd kDescriptor{
      .name = "ualink",
      .title = "UALink",
      .protocol = hw::Protocol::kUalink,
      .link_type = kLinkTypeUser0,
      .recognise = recognise,
      .frame_format =
          fmt::format("UPLI frame of version {} or {}", upli::kFrameVersion, upli::kAddedVersion),
      .frames_show_direction = true,
      .place_headers = place_headers,
      .fields = fields(),
      .read_description = read_added,
      .opcode_field = upli::kCmd.name,
      .opcodes = commands(),
      .virtual_lane = upli::kVc,
      .headers_have_own_wires = true};
  return kDescriptor;
}

}  // namespace ibscope::ualink
