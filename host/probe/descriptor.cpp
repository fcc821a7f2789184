#include <fmt/core.h>

#include "description.hpp"
#include "ibscope/protocol/front_end.hpp"

namespace ibscope::probe {
namespace {

using protocol::Header;
using protocol::read_field;
using protocol::Recognition;

// Without its description, a frame could be any program's.
Recognition recognise(Record& record) {
  if (Description::in(record.description) == nullptr) return Recognition::kForeign;
  return record.bytes.empty() || read_field(record.bytes, kVersion) == kFrameVersion
             ? Recognition::kOwn
             : Recognition::kOtherVersion;
}

void place_headers(const Record& record, protocol::Layout& layout) {
  layout.place(Header::kFrame, 0);
  if (const std::uint32_t channel = read_field(record.bytes, kChannel); channel < kMostChannels)
    layout.place(header_of(channel), 0);
  if (const std::uint32_t granules = read_field(record.bytes, kPayloadAt))
    layout.place(Header::kPayload, granules * hw::kGranuleBytes);
}

}  // namespace

const protocol::FrontEnd& host_descriptor() {
  static const protocol::FrontEnd kDescriptor{
      .name = "probe",
      .title = "a probe",
      .protocol = hw::Protocol::kProbe,
      .link_type = kLinkType,
      .recognise = recognise,
      .frame_format =
          fmt::format("probe's frame of version {} with its description", kFrameVersion),
      .place_headers = place_headers,
      .read_description = read_description,
      .needs_description = true,
      .headers_have_own_wires = true};
  return kDescriptor;
}

}  // namespace ibscope::probe
