#include <fmt/core.h>

#include "analysis/front_end.hpp"
#include "analysis/probe/exchanges.hpp"
#include "ibscope/text.hpp"

namespace ibscope::probe {
namespace {

class ProbeDecoder final : public analysis::Decoder {
 public:
  explicit ProbeDecoder(analysis::Context& context) : context_(context) {}

  void add(const protocol::Subject& frame, const trace::Entry& /*entry*/) override {
    const Description* const description = Description::in(frame.record.description);
    const auto channel =
        description != nullptr ? description->channel_of(frame.record) : std::nullopt;
    if (!channel) return;
    if (description->layout.has_unknowns) context_.count(analysis::Rule::kSymbols);
    if (description->layout.channels[*channel].is_stream) context_.count(analysis::Rule::kLength);
    if ((context_.options.levels & analysis::kTransportLevels) == 0) return;
    if (!exchanges_) {
      exchanges_.emplace(context_, *description);
      if (had_gap_) exchanges_->interrupt({.kind = Kind::kGap});
    }
    exchanges_->add(frame, *channel);
  }

  void interrupt(const protocol::Subject& event) override {
    had_gap_ |= event.record.kind != Kind::kLinkState;
    if (exchanges_) exchanges_->interrupt(event.record);
  }

  void finish(const analysis::Json& summary) override {
    if (exchanges_) exchanges_->finish(summary);
  }

 private:
  analysis::Context& context_;
  std::optional<Exchanges> exchanges_;
  bool had_gap_ = false;
};

std::string summary_of(const protocol::Subject& frame) {
  constexpr std::size_t kShownBytes = 16;
  std::string text(analysis::packet_name(frame));
  for (const protocol::Field* const field : analysis::described_fields(frame)) {
    const bool is_unknown = field->guard && !field->guard->holds(frame);
    const auto value = is_unknown ? "X" : analysis::value_text(*field, frame);
    if (value)
      text += fmt::format("  {} {}", field->name.substr(field->name.find('.') + 1), *value);
  }
  if (!frame.layout.has(protocol::Header::kPayload)) return text;
  const Bytes payload = frame.layout.from(protocol::Header::kPayload);
  return text + fmt::format("  payload {} B {}{}", frame.layout.payload_bytes(),
                            to_hex(payload.first(std::min(payload.size(), kShownBytes))),
                            payload.size() > kShownBytes ? "..." : "");
}

class ProbeDescriptor final : public analysis::FrontEnd {
 public:
  ProbeDescriptor() : FrontEnd(hw::Protocol::kProbe) {}

  std::unique_ptr<analysis::Decoder> make_decoder(analysis::Context& context) const override {
    return std::make_unique<ProbeDecoder>(context);
  }

  std::string_view packet_name(const protocol::Subject& frame) const override {
    const Description* const description = Description::in(frame.record.description);
    const auto channel =
        description != nullptr ? description->channel_of(frame.record) : std::nullopt;
    return channel ? std::string_view(description->layout.channels[*channel].name) : host.name;
  }

  std::string packet_text(protocol::RowField field,
                          const analysis::PacketFields& packet) const override {
    return field == protocol::RowField::kSummary ? summary_of(packet.subject) : "";
  }

  // Most buses have their data among the fields.
  analysis::Extent extent(const protocol::Subject& frame,
                          std::uint32_t /*crc_bytes*/) const override {
    const std::uint64_t bytes = frame.layout.has(protocol::Header::kPayload)
                                    ? frame.layout.payload_bytes()
                                    : frame.record.original_length;
    return {bytes, bytes};
  }

  std::string_view error_text(std::uint8_t errors) const override {
    if ((errors & error_bit(hw::Error::kCode)) != 0) return "a signal is X or Z";
    if ((errors & error_bit(hw::Error::kLength)) != 0) return "the packet is too long, and was cut";
    return "the bus was reset in the middle of the packet";
  }

  bool is_unsuccessful(const Record& packet) const override {
    return bad_value_in(protocol::Subject(packet)).has_value();
  }

  bool has_failed(const analysis::Row& row) const override { return reports_bad_value(row); }

  std::string_view error_kind(const analysis::Row& row) const override {
    return reports_bad_value(row) ? "bad_value" : "";
  }
};

}  // namespace

const analysis::FrontEnd& analysis_descriptor() {
  static const ProbeDescriptor kDescriptor;
  return kDescriptor;
}

}  // namespace ibscope::probe
