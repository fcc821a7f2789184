#include <fmt/core.h>

#include "ibscope/protocol/front_end.hpp"
#include "ibscope/protocol/upli.hpp"

namespace ibscope::ualink {
namespace {

using protocol::Header;
using protocol::Recognition;

constexpr std::uint32_t kLinkTypeUser0 = 147;

Recognition recognise(Record& record) {
  if (record.original_length != upli::kFrameBytes &&
      record.original_length != upli::kFrameBytes + upli::kDataBytes)
    return Recognition::kForeign;
  if (upli::Frame(record.bytes).get(upli::kVersion) != upli::kFrameVersion)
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
  if (record.original_length > upli::kFrameBytes) layout.place(Header::kPayload, upli::kFrameBytes);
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
      .frame_format = fmt::format("UPLI frame of version {}", upli::kFrameVersion),
      .frames_show_direction = true,
      .place_headers = place_headers,
      .fields = fields(),
      .opcode_field = upli::kCmd.name,
      .opcodes = commands(),
      .virtual_lane = upli::kVc,
      .headers_have_own_wires = true};
  return kDescriptor;
}

}  // namespace ibscope::ualink
