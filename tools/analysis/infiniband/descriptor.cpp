#include "analysis/congestion/report.hpp"
#include "analysis/front_end.hpp"
#include "analysis/infiniband/decoder.hpp"
#include "analysis/infiniband/faults.hpp"
#include "analysis/ipoib.hpp"
#include "analysis/management/mad_text.hpp"
#include "analysis/reports/report.hpp"
#include "analysis/reports/text.hpp"
#include "fabric/rates.hpp"
#include "ibscope/protocol/roce.hpp"
#include "ibscope/text.hpp"

namespace ibscope::infiniband {
namespace {

using namespace analysis;
using namespace protocol;

[[gnu::always_inline]] inline std::optional<std::uint64_t> number_in(const HeaderField& field,
                                                                     const Subject& subject) {
  const auto value = read({Source::kHeader, field.header, field.bit, field.bits}, subject);
  return value ? std::optional(static_cast<std::uint64_t>(*value)) : std::nullopt;
}

std::string_view name_of(const Subject& subject) {
  if (subject.record.kind == Kind::kLinkPacket) return "link";
  if (subject.record.is_foreign()) return "not RoCE";
  if (!subject.layout.has(Header::kBth)) return "raw";
  const auto opcode = number_in(kBthOpcode, subject);
  if (!opcode) return "short";
  if (is_cnp(static_cast<std::uint32_t>(*opcode))) return "cnp";
  return kOpcodes[*opcode].name.empty() ? "unknown opcode" : kOpcodes[*opcode].name;
}

std::string decoded_of(const PacketFields& fields) {
  const auto packet = Packet::of(fields.subject);
  if (!packet || packet->role.operation != Operation::kSend || !packet->role.starts) return {};
  if (packet->has(Header::kMad)) {
    const std::string status = mad_status(packet->payload());
    return mad_title(packet->payload()) + (status == "ok" ? "" : " " + status);
  }
  const Assignments::Entry* const assigned = fields.assignments.protocol_of(packet->dst);
  if (assigned != nullptr && assigned->protocol != Protocol::kIpoib) return {};
  return describe_ipoib(packet->payload(), assigned != nullptr);
}

void append_congestion_signs(TextBuffer& line, const Subject& subject) {
  if (analysis::front_end(subject.record.protocol).has_network_mark(subject)) line.add("  CE");
  if (number_in(kBthFecn, subject) == 1U) line.add("  FECN");
  if (number_in(kBthBecn, subject) == 1U) line.add("  BECN");
}

void append_syndrome(TextBuffer& line, const Subject& subject) {
  constexpr std::array<std::string_view, 4> kNames{"ack", "rnr", "reserved", "nak"};
  const auto syndrome = number_in(kAethSyndromeOpcode, subject);
  if (!syndrome) return;
  line.add("  ", kNames[*syndrome]);
  // It is in the same byte.
  const std::uint32_t code = read_field(subject.layout.from(Header::kAeth), kAethSyndromeErrorCode);
  if (syndrome != kAck) line.add(' ', code);
  if (syndrome == kNak) line.add(" (", nak_name(code), ')');
}

std::string summary_of(const PacketFields& fields) {
  const Subject& subject = fields.subject;
  const std::string_view name = name_of(subject);
  TextBuffer line;
  line.add(name);
  if (const Bytes both = roce_addresses(subject.record); !both.empty()) {
    Address::of(both.first(both.size() / 2)).append_to(line.add("  "));
    Address::of(both.last(both.size() / 2)).append_to(line.add('>'));
  }
  const auto add_lid = [&](std::uint64_t lid) {
    line.add(lid);
    if (fields.lid_names != nullptr) line.add(fields.lid_names->note(lid));
  };
  if (const auto lid = number_in(kLrhSlid, subject)) {
    line.add("  lid ");
    add_lid(*lid);
  }
  if (const auto lid = number_in(kLrhDlid, subject)) {
    line.add('>');
    add_lid(*lid);
  }
  if (const auto qp = number_in(kBthDestqp, subject)) line.add("  qp ", Hex{*qp});
  if (const auto psn = number_in(kBthPsn, subject)) line.add("  psn ", *psn);
  if (const auto va = number_in(kRethVa, subject)) line.add("  va ", Hex{*va});
  if (const auto length = number_in(kRethDmalen, subject)) line.add("  length ", *length);
  if (const auto va = number_in(kAtomicethVa, subject)) line.add("  va ", Hex{*va});
  append_syndrome(line, subject);
  // A CNP's name says enough.
  if (subject.layout.has(Header::kBth) && name != "cnp") append_congestion_signs(line, subject);
  if (const auto vl = number_in(kLinkVl, subject)) line.add("  vl ", *vl);
  if (const auto sent = number_in(kLinkFctbs, subject)) line.add("  sent ", *sent);
  if (const auto limit = number_in(kLinkFccl, subject)) line.add("  limit ", *limit);
  if (const std::string more = decoded_of(fields); !more.empty()) line.add("  ", more);
  return line.str();
}

class Descriptor final : public analysis::FrontEnd {
 public:
  Descriptor() : analysis::FrontEnd(hw::Protocol::kInfiniband) {}

  std::unique_ptr<Decoder> make_decoder(Context& context) const override {
    return infiniband::make_decoder(context);
  }

  std::span<const ReportType> reports() const override {
    static constexpr std::array kReports{
        ReportType{"credits", "Flow control per VL, and when a sender was starved", credits_report,
                   credits_text},
        ReportType{"connections", "Which QPs talk, and how that is known", connections_report,
                   connections_text},
        ReportType{"congestion", "Marks and CNPs per flow, pauses, storms and starved credits",
                   congestion_report, congestion_text}};
    return kReports;
  }

  Fault explain(const Subject& subject, hw::Error error) const override {
    return explain_error(subject, error);
  }

  std::string_view packet_name(const Subject& subject) const override { return name_of(subject); }

  std::string packet_text(RowField field, const PacketFields& fields) const override {
    if (field == RowField::kSummary) return summary_of(fields);
    if (field == RowField::kDecoded) return decoded_of(fields);
    for (const auto of : {Packet::of, Packet::of_cnp}) {
      if (const auto packet = of(fields.subject))
        return (field == RowField::kSrc ? packet->src : packet->dst).text();
    }
    return {};
  }

  std::vector<std::string_view> packet_fields() const override {
    std::vector<std::string_view> names;
    names.reserve(kHeaderFields.size() + 2);
    for (const HeaderField& field : kHeaderFields) names.push_back(field.name);
    names.insert(names.end(), {"immdt", "ieth"});
    return names;
  }

  std::vector<NamedRate> named_rates() const override {
    std::vector<NamedRate> rates;
    rates.reserve(fabric::kSpeeds.size());
    for (const fabric::Speed& speed : fabric::kSpeeds)
      rates.push_back(
          {lower_case(speed.name), speed.data_gbps, speed.line_gbps / speed.data_gbps, true});
    return rates;
  }

  std::vector<std::string_view> row_fields() const override {
    return {"mad.mgmtclass",     "mad.method",      "mad.status",
            "mad.transactionid", "mad.attributeid", "mad.attributemodifier",
            "sa.records",        "srp.tag",         "scsi.lun",
            "scsi.opcode",       "scsi.cdb",        "scsi.lba",
            "scsi.blocks",       "scsi.status",     "scsi.sense_key",
            "scsi.asc",          "scsi.ascq",       "scsi.residual",
            "scsi.data"};
  }
};

}  // namespace

const analysis::FrontEnd& analysis_descriptor() {
  static const Descriptor kDescriptor;
  return kDescriptor;
}

}  // namespace ibscope::infiniband
