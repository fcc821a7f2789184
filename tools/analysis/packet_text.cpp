#include "analysis/packet_text.hpp"

#include <fmt/format.h>

#include <iterator>

#include "analysis/ipoib.hpp"
#include "analysis/management/mad_text.hpp"
#include "analysis/ualink/upli_text.hpp"
#include "ibscope/protocol/roce.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

std::optional<std::uint64_t> field_of(const HeaderField& field, const Subject& subject) {
  const auto value = read({Source::kHeader, field.header, field.bit, field.bits}, subject);
  return value ? std::optional(static_cast<std::uint64_t>(*value)) : std::nullopt;
}

}  // namespace

std::string_view packet_name(const Subject& subject) {
  if (subject.record.carrier == Carrier::kUpli) return upli_name(upli::Frame(subject.record.bytes));
  if (subject.record.kind == Kind::kLinkPacket) return "link";
  if (subject.record.carrier == Carrier::kOther) return "not RoCE";
  if (!subject.layout.has(Header::kBth)) return "raw";
  const auto opcode = field_of(kBthOpcode, subject);
  if (!opcode) return "short";
  if (is_cnp(static_cast<std::uint32_t>(*opcode))) return "cnp";
  return kOpcodes[*opcode].name.empty() ? "unknown opcode" : kOpcodes[*opcode].name;
}

std::vector<std::string_view> error_names(const Record& record) {
  std::vector<std::string_view> names;
  for (std::size_t bit = 0; bit < hw::kErrorNames.size(); ++bit) {
    if ((record.errors >> bit & 1) != 0) names.push_back(hw::kErrorNames[bit]);
  }
  return names;
}

bool PacketFields::has(RowField field) {
  using enum RowField;
  return field == kOperation || field == kSrc || field == kDst || field == kBytes ||
         field == kDecoded || field == kSummary;
}

std::optional<std::uint64_t> PacketFields::number(RowField field) const {
  if (field != RowField::kBytes || !subject.layout.has(Header::kPayload)) return std::nullopt;
  return subject.layout.payload_bytes();
}

std::optional<std::string> PacketFields::text(RowField field) const {
  using enum RowField;
  if (field == kOperation || (field == kSummary && !subject.record.is_packet()))
    return std::string(subject.record.is_packet() ? packet_name(subject)
                                                  : name(subject.record.kind));
  if (field == kSummary) return summary();
  if (field == kDecoded) {
    std::string text = decoded();
    return text.empty() ? std::nullopt : std::optional(std::move(text));
  }
  if (subject.record.carrier == Carrier::kUpli && (field == kSrc || field == kDst)) {
    const auto number = field_of(field == kSrc ? upli::kSrc : upli::kDst, subject);
    return number ? std::optional(std::to_string(*number)) : std::nullopt;
  }
  const auto packet = Packet::of(subject);
  if (!packet || (field != kSrc && field != kDst)) return std::nullopt;
  return (field == kSrc ? packet->src : packet->dst).text();
}

std::string PacketFields::decoded() const {
  const auto packet = Packet::of(subject);
  if (!packet || packet->role.operation != Operation::kSend || !packet->role.starts) return {};
  if (packet->has(Header::kMad)) {
    const std::string status = mad_status(packet->payload());
    return mad_title(packet->payload()) + (status == "ok" ? "" : " " + status);
  }
  const Assignments::Entry* const assigned = assignments_.protocol_of(packet->dst);
  if (assigned != nullptr && assigned->protocol != Protocol::kIpoib) return {};
  return describe_ipoib(packet->payload(), assigned != nullptr);
}

std::string PacketFields::summary() const {
  if (subject.record.carrier == Carrier::kUpli)
    return upli_summary(upli::Frame(subject.record.bytes));
  std::string line(packet_name(subject));
  const auto add = [&](const HeaderField& field, fmt::format_string<std::uint64_t> format) {
    if (const auto value = field_of(field, subject))
      fmt::format_to(std::back_inserter(line), format, std::uint64_t{*value});
  };
  if (const Bytes both = roce_addresses(subject.record); !both.empty()) {
    line += fmt::format("  {}>{}", Address::of(both.first(both.size() / 2)).text(),
                        Address::of(both.last(both.size() / 2)).text());
  }
  for (const auto& [field, before] : {std::pair{&kLrhSlid, "  lid "}, {&kLrhDlid, ">"}}) {
    if (const auto lid = field_of(*field, subject))
      fmt::format_to(std::back_inserter(line), "{}{}{}", before, *lid,
                     names_ != nullptr ? names_->note(*lid) : "");
  }
  add(kBthDestqp, "  qp {:#x}");
  add(kBthPsn, "  psn {}");
  add(kRethVa, "  va {:#x}");
  add(kRethDmalen, "  length {}");
  add(kAtomicethVa, "  va {:#x}");
  if (const auto syndrome = field_of(kAethSyndromeOpcode, subject)) {
    line += std::array{"  ack", "  rnr", "  reserved", "  nak"}[*syndrome];
    if (syndrome != kAck) add(kAethSyndromeErrorCode, " {}");
    if (syndrome == kNak)
      line += fmt::format(" ({})", nak_name(read_field(subject.layout.from(Header::kAeth),
                                                       kAethSyndromeErrorCode)));
  }
  add(kLinkVl, "  vl {}");
  add(kLinkFctbs, "  sent {}");
  add(kLinkFccl, "  limit {}");
  if (const std::string more = decoded(); !more.empty()) line += "  " + more;
  return line;
}

}  // namespace ibscope::analysis
