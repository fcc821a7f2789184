#include <fmt/core.h>

#include "analysis/ethernet/decoder.hpp"
#include "analysis/ethernet/frame_text.hpp"
#include "ibscope/protocol/ethernet.hpp"

namespace ibscope::ethernet {
namespace {

class AnalysisDescriptor final : public analysis::FrontEnd {
 public:
  AnalysisDescriptor() : analysis::FrontEnd(hw::Protocol::kEthernet) {}

  std::unique_ptr<analysis::Decoder> make_decoder(analysis::Context& context) const override {
    return ethernet::make_decoder(context);
  }

  analysis::Fault explain(const protocol::Subject& subject, hw::Error error) const override {
    using enum hw::Error;
    if (error == kLength)
      return {fmt::format(
          "its {} bytes are too few or too many for a frame, or not what its headers say",
          subject.record.original_length)};
    return {error == kVcrc        ? "its FCS was wrong"
            : error == kCode      ? "a block on a lane was bad"
            : error == kDelimiter ? "its start or its end was missing or out of place"
                                  : ""};
  }

  std::string_view packet_name(const protocol::Subject& subject) const override {
    return frame_name(subject);
  }

  std::string packet_text(protocol::RowField field,
                          const analysis::PacketFields& packet) const override {
    using enum protocol::RowField;
    if (field == kSummary) return frame_summary(packet.subject);
    if (field == kDecoded) return frame_contents(packet.subject);
    return field == kSrc ? frame_source(packet.subject) : frame_destination(packet.subject);
  }

  // Without the fields that only repeat others, or single bits of them.
  std::vector<std::string_view> packet_fields() const override {
    std::vector<std::string_view> names;
    for (const protocol::Field& field : host.fields) {
      const std::string_view name = field.name;
      const bool is_either = field.again && field.again->header == field.operand.header;
      const bool is_bit_of_another = name.ends_with(".lg") || name.ends_with(".ig") ||
                                     name.starts_with("ip.flags.") ||
                                     name.starts_with("macc.cbfc.enbv.");
      if (field.format != Format::kBytes && field.format != Format::kFlag && !is_either &&
          !is_bit_of_another)
        names.push_back(name);
    }
    return names;
  }

  bool is_flow_control(const protocol::Subject& subject) const override {
    return subject.layout.has(kMacc);
  }

  bool has_network_mark(const protocol::Subject& subject) const override {
    return has_ce_mark(subject);
  }

  // Without what a capture adds to a frame: a mirror's headers and trailer, or the FCS. A host's
  // capture has its own frames before they are padded.
  analysis::Extent extent(const protocol::Subject& subject,
                          std::uint32_t crc_bytes) const override {
    const Record& record = subject.record;
    std::uint32_t bytes = record.original_length - std::min(crc_bytes, record.original_length);
    if (record.is_roce()) {
      const std::uint32_t end = std::max(subject.layout.end(), record.mirrored_at + kShortestFrame);
      bytes = std::min(end, record.original_length) - record.mirrored_at;
    }
    return {bytes, std::uint64_t{std::max(bytes, kShortestFrame)} + kFramingBytes};
  }

  std::vector<analysis::NamedRate> named_rates() const override {
    std::vector<analysis::NamedRate> rates;
    for (const double gbps : {1.0, 2.5, 5.0, 10.0, 25.0, 40.0, 50.0, 100.0, 200.0, 400.0, 800.0})
      rates.push_back({fmt::format("{:g}g", gbps), gbps, host.line_bits_per_bit});
    return rates;
  }
};

}  // namespace

const analysis::FrontEnd& analysis_descriptor() {
  static const AnalysisDescriptor kDescriptor;
  return kDescriptor;
}

}  // namespace ibscope::ethernet
