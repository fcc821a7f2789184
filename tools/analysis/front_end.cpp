#include "analysis/front_end.hpp"

#include <algorithm>
#include <deque>

#include "analysis/reports/report.hpp"

namespace ibscope::analysis {

std::unique_ptr<Decoder> FrontEnd::make_decoder(Context& /*context*/) const { return nullptr; }

std::span<const ReportType> FrontEnd::reports() const { return {}; }

std::string_view FrontEnd::packet_name(const protocol::Subject& subject) const {
  const protocol::Field* const field = protocol::find_field(host.opcode_field);
  const auto code = field != nullptr ? protocol::value_of(*field, subject) : std::nullopt;
  const auto found = std::ranges::find_if(
      host.opcodes, [&code](const protocol::Opcode& opcode) { return code == opcode.code; });
  return found != host.opcodes.end() ? found->name : host.name;
}

std::string FrontEnd::packet_text(protocol::RowField field, const PacketFields& packet) const {
  if (field != protocol::RowField::kSummary) return {};
  std::string line(packet_name(packet.subject));
  for (const protocol::Field& one : host.fields) {
    std::string value;
    if (one.format != protocol::Format::kBytes && append_field(value, one, packet.subject))
      line.append("  ").append(one.name).append(" ").append(value);
  }
  return line;
}

std::vector<std::string_view> FrontEnd::packet_fields() const {
  std::vector<std::string_view> names;
  for (const protocol::Field& field : host.fields) {
    if (field.format != protocol::Format::kBytes) names.push_back(field.name);
  }
  return names;
}

Extent FrontEnd::extent(const protocol::Subject& subject, std::uint32_t /*crc_bytes*/) const {
  const std::uint32_t length = subject.record.original_length;
  const std::uint64_t bytes =
      host.headers_have_own_wires ? std::min(subject.layout.payload_bytes(), length) : length;
  return {bytes, bytes + host.framing_bytes};
}

const FrontEnd& front_end(hw::Protocol protocol) {
  for (const FrontEnd* one : front_ends()) {
    if (one->host.protocol == protocol) return *one;
  }
  static const std::deque<FrontEnd> kPlain = [] {
    std::deque<FrontEnd> all;
    for (const protocol::FrontEnd* one : protocol::front_ends()) all.emplace_back(one->protocol);
    return all;
  }();
  const protocol::FrontEnd* const host = &protocol::front_end(protocol);
  return *std::ranges::find(kPlain, host, [](const FrontEnd& one) { return &one.host; });
}

}  // namespace ibscope::analysis
