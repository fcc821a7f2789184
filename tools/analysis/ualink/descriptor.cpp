#include "analysis/front_end.hpp"
#include "analysis/ualink/report.hpp"
#include "analysis/ualink/transactions.hpp"
#include "analysis/ualink/upli_credits.hpp"
#include "analysis/ualink/upli_text.hpp"

namespace ibscope::ualink {
namespace {

using namespace analysis;
using protocol::RowField;
using protocol::Subject;

class UpliDecoder final : public Decoder {
 public:
  explicit UpliDecoder(Context& context) : context_(context) {}

  void begin(const Json& settings) override { transactions_.begin(settings); }

  // A frame with an X or a Z counts too, since its receiver cannot tell.
  void add(const Subject& subject, const trace::Entry& /*entry*/) override {
    context_.count(Rule::kSymbols);
    credits_.add(subject);
    if ((context_.options.levels & kTransportLevels) != 0) transactions_.add(subject);
  }

  void interrupt(const Subject& /*event*/) override {
    transactions_.give_up();
    credits_.forget();
  }

  void finish(const Json& summary) override {
    if (!context_.outcome.has(hw::Protocol::kUalink)) return;
    credits_.end_cycle();
    transactions_.finish(summary);
    name_blind_rules(summary);
  }

 private:
  // All these rules pair frames of both directions. And UPLI shows how many credits there are, and
  // that no request is open, only at its reset.
  void name_blind_rules(const Json& summary) {
    Outcome& outcome = context_.outcome;
    const Omissions& omissions = outcome.omissions;
    const std::string& unpaired =
        omissions.data_packets.empty() ? omissions.order : omissions.data_packets;
    const std::string late = starts_at_reset(summary) ? "" : "the trace does not start at reset";
    const auto blind = [&outcome](Rule rule, const std::string& why) {
      outcome.blind[static_cast<std::size_t>(rule)] = why;
    };
    blind(Rule::kTagReuse, unpaired);
    blind(Rule::kLength, unpaired);
    blind(Rule::kOpcodeOrder, unpaired.empty() ? late : unpaired);
    blind(Rule::kCreditOverrun, late);
  }

  Context& context_;
  Transactions transactions_{context_};
  UpliCredits credits_{context_};
};

class Descriptor final : public FrontEnd {
 public:
  Descriptor() : FrontEnd(hw::Protocol::kUalink) {}

  std::unique_ptr<Decoder> make_decoder(Context& context) const override {
    return std::make_unique<UpliDecoder>(context);
  }

  std::span<const ReportType> reports() const override {
    static constexpr std::array kReports{
        ReportType{"ualink", "UPLI's flows and credits, and a pod's layers and links",
                   ualink_report, ualink_text}};
    return kReports;
  }

  std::string_view packet_name(const Subject& subject) const override {
    return upli_name(upli::Frame(subject.record.bytes));
  }

  std::string packet_text(RowField field, const PacketFields& packet) const override {
    const upli::Frame frame(packet.subject.record.bytes);
    if (field == RowField::kSummary) return upli_summary(frame) + described_text(packet.subject);
    if (field == RowField::kDecoded) return {};
    const auto accelerator = frame.get(field == RowField::kSrc ? upli::kSrc : upli::kDst);
    return accelerator ? std::to_string(*accelerator) : "";
  }

  std::vector<std::string_view> packet_fields() const override {
    std::vector<std::string_view> names = FrontEnd::packet_fields();
    std::erase(names, upli::kVersion.name);
    std::erase(names, upli::kPresent.name);
    return names;
  }

  std::vector<std::string_view> row_fields() const override {
    return {upli::kCmd.name, upli::kTag.name, upli::kAddr.name, upli::kVc.name, upli::kCycle.name};
  }

  std::string_view error_text(std::uint8_t /*errors*/) const override {
    return "a signal is X or Z";
  }

  bool is_unsuccessful(const Record& packet) const override {
    const upli::Frame frame(packet.bytes);
    return frame.get(upli::kStatus).value_or(0) != 0 || frame.get(upli::kDataError) == 1U;
  }

  bool has_failed(const Row& row) const override {
    return upli_outcome(row) == UpliOutcome::kFailed;
  }

  std::string_view error_kind(const Row& row) const override {
    const bool has_bad_status =
        row.status.starts_with(upli_status::kError) || row.status == upli_status::kBadData;
    return has_bad_status ? "upli_status" : "";
  }

  Omitted omitted_by_tap(const Json& summary) const override {
    Omitted bits = 0;
    const auto absent = summary.find("absent_channels");
    if (absent == summary.end()) return bits;
    for (const Json& channel : *absent) {
      if (channel.is_string()) bits |= upli::omitted_by_absent_channel(channel.get<std::string>());
    }
    return bits;
  }
};

}  // namespace

const FrontEnd& analysis_descriptor() {
  static const Descriptor kDescriptor;
  return kDescriptor;
}

}  // namespace ibscope::ualink
