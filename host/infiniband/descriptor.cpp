#include <fmt/core.h>

#include "ibscope/protocol/attributes.hpp"
#include "ibscope/protocol/constants.hpp"
#include "ibscope/protocol/crc.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/protocol/line.hpp"
#include "ibscope/protocol/roce.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::infiniband {
namespace {

using namespace protocol;

Field syndrome_flag(std::string_view name, std::uint8_t opcode) {
  return flag_for(name, Guard::of(kAethSyndromeOpcode, opcode));
}

std::vector<Field> fields() {
  // InfiniBand's opcode for it and RoCE v2's differ in the lowest bit.
  Guard is_cnp = Guard::of(kBthOpcode, kInfinibandCnpOpcode);
  is_cnp.mask &= ~Value{kInfinibandCnpOpcode ^ kCnpOpcode};
  std::vector<Field> all = {
      {"codes", Format::kCodes, {Source::kCapturedLength, {}, 0, 32}},
      {"invariant.crc", Format::kInteger, {Source::kInvariantCrc, {}, 0, 8 * kIcrcBytes}},
      {"variant.crc", Format::kInteger, {Source::kVariantCrc, {}, 0, 8 * kVcrcBytes}},
      flag_for("cnp", is_cnp),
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

void place_headers(const Record& record, Layout& layout) {
  if (record.is_foreign()) {
    layout.place(Header::kFrame, 0);
  } else {
    layout.place_infiniband(record.kind);
  }
}

std::string describe_link(const hw::LinkState& link) {
  if (!link.up) return link.overrun ? "down, its clock is too fast" : "down";
  constexpr std::array<std::string_view, 4> kRates{"at an unknown rate", "SDR", "DDR", "QDR"};
  std::string text =
      fmt::format("{} {}", link.wide ? "4X" : "1X", kRates[static_cast<std::size_t>(link.rate)]);
  if (link.reversed) text += ", reversed";
  for (std::uint32_t lane = 0; lane < line::kLanes; ++lane) {
    if ((link.inverted >> lane & 1) != 0) text += fmt::format(", lane {} inverted", lane);
  }
  return text;
}

// A lane carries 2 Gb/s at SDR, and each rate doubles that.
double gbps(const hw::LinkState& link) {
  if (link.rate == hw::Rate::kNone) return 0;
  return (link.wide ? line::kLanes : 1) << static_cast<unsigned>(link.rate);
}

}  // namespace

const FrontEnd& host_descriptor() {
  static const FrontEnd kDescriptor{
      .name = "infiniband",
      .title = "InfiniBand",
      .protocol = hw::Protocol::kInfiniband,
      .link_type = trace::kLinkTypeErf,
      .frames_show_direction = true,
      .place_headers = place_headers,
      .fields = fields(),
      .first_header = Header::kLrh,
      .check_carried = [](Record& record) { return check_packet(record); },
      .opcode_field = kBthOpcode.name,
      .opcodes = opcodes(),
      .virtual_lane = kLrhVl,
      .framing_bytes = 2,  // The start and end delimiters
      .line_bits_per_bit = 10.0 / 8,
      .records_codes = true,
      .describe_link = describe_link,
      .gbps = gbps};
  return kDescriptor;
}

}  // namespace ibscope::infiniband
