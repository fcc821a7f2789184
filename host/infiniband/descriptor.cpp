#include "ibscope/protocol/attributes.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::infiniband {
namespace {

using namespace protocol;

Field syndrome_flag(std::string_view name, std::uint8_t opcode) {
  return {name, Format::kFlag, kSyndromeOpcode, opcode};
}

std::vector<Field> fields() {
  std::vector<Field> all = {
      {"codes", Format::kCodes, {Source::kCapturedLength, {}, 0, 32}},
      {"invariant.crc", Format::kInteger, {Source::kInvariantCrc, {}, 0, 8 * kIcrcBytes}},
      {"variant.crc", Format::kInteger, {Source::kVariantCrc, {}, 0, 8 * kVcrcBytes}},
      {"ip.src", Format::kIpv4, {Source::kAddress, {}, 0, 32}},
      {"ip.dst", Format::kIpv4, {Source::kAddress, {}, 1, 32}},
      {"ipv6.src", Format::kGid, {Source::kAddress, {}, 0, 128}},
      {"ipv6.dst", Format::kGid, {Source::kAddress, {}, 1, 128}},
      syndrome_flag("ack", 0),
      syndrome_flag("rnr", 1),
      syndrome_flag("nak", 3),
      kind_flag("infiniband", Kind::kDataPacket),
      {"mad.data", Format::kBytes, {Source::kHeader, Header::kMad, 8 * info(Header::kMad).bytes}},
  };
  for (std::size_t i = 0; i < kHeaders.size(); ++i) {
    const auto header = static_cast<Header>(i);
    // `link` names the kind of packet, and every front end has the other two.
    if (header != Header::kLink && !is_common(header))
      all.push_back(whole_header(kHeaders[i].name, header, kHeaders[i].bytes));
  }
  for (const HeaderField& field : kHeaderFields) all.push_back(field_of(field));
  for (const FieldGroup& group : attribute_groups())
    all.insert(all.end(), group.fields.begin(), group.fields.end());
  return all;
}

std::vector<Opcode> opcodes() {
  std::vector<Opcode> all;
  for (std::size_t code = 0; code < kOpcodes.size(); ++code) {
    if (!kOpcodes[code].name.empty())
      all.push_back({kOpcodes[code].name, static_cast<std::uint8_t>(code)});
  }
  return all;
}

}  // namespace

const FrontEnd& host_descriptor() {
  static const FrontEnd kDescriptor{
      .name = "infiniband",
      .title = "InfiniBand",
      .protocol = hw::Protocol::kInfiniband,
      .link_type = trace::kLinkTypeErf,
      .frames_show_direction = true,
      .place_headers = [](const Record& record, Layout& layout) { layout.place_transport(record); },
      .fields = fields(),
      .opcode_field = kBthOpcode.name,
      .opcodes = opcodes(),
      .virtual_lane = kLrhVl,
      .framing_bytes = 2,  // The start and end delimiters
      .line_bits_per_bit = 10.0 / 8};
  return kDescriptor;
}

}  // namespace ibscope::infiniband
