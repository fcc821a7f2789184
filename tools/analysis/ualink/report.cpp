#include "analysis/ualink/report.hpp"

#include <map>

#include "analysis/ualink/pod_report.hpp"
#include "analysis/ualink/upli_credits.hpp"
#include "analysis/ualink/upli_outcome.hpp"
#include "analysis/verify.hpp"

namespace ibscope::analysis {
namespace {

class UalinkReport final : public Report, public UpliCreditListener {
 public:
  using Report::Report;

 private:
  struct Beats {
    std::uint64_t beats = 0;
    std::uint64_t bytes = 0;
  };
  struct Account {
    std::uint64_t spent = 0;
    std::uint64_t returned = 0;
    std::int64_t left = 0;
    std::int64_t most = INT64_MIN;
    std::int64_t peak_use = 0;
    bool is_counted = true;
    bool is_known = true;
  };
  struct Flow {
    std::uint64_t transactions = 0;
    std::uint64_t bytes = 0;
    std::uint64_t answered = 0;
    std::uint64_t completed = 0;
    std::uint64_t failed = 0;
    std::uint64_t unknown = 0;
    std::uint64_t measured = 0;  // Those that count for bytes and latency
    double latency_ns = 0;
  };

  [[nodiscard]] Levels levels() const override { return level_bit(Level::kTransport); }

  void add(const protocol::Subject& subject) override {
    if (subject.record.protocol != hw::Protocol::kUalink ||
        subject.record.kind != Kind::kDataPacket)
      return;
    Beats& channel =
        channels_[static_cast<std::size_t>(upli::Frame(subject.record.bytes).channel())];
    ++channel.beats;
    channel.bytes += subject.layout.payload_bytes();
  }

  void add(const Row& row) override {
    if (row.first.protocol() != hw::Protocol::kUalink || row.first.dir() != 0 ||
        row.operation == upli::info(upli::Channel::kOrigData).name)
      return;
    const std::pair key{row.src.address, row.dst.address};
    Flow& flow = flows_.size() < kMostGroups || flows_.contains(key) ? flows_[key] : flows_[{}];
    ++flow.transactions;
    flow.answered += row.latency_ns.has_value();
    const UpliOutcome outcome = upli_outcome(row);
    flow.completed += outcome == UpliOutcome::kCompleted;
    flow.failed += outcome == UpliOutcome::kFailed;
    flow.unknown += outcome == UpliOutcome::kUnknown;
    // A waveform without the status signals still has a throughput.
    if (outcome != UpliOutcome::kCompleted && row.status != upli_status::kNoCode) return;
    ++flow.measured;
    flow.bytes += row.bytes.value_or(0);
    flow.latency_ns += static_cast<double>(row.latency_ns.value_or(0));
  }

  void upli_credit(const UpliCredit& credit) override {
    if (!is_inside) return;
    Account& account = accounts_[{credit.channel, credit.port, credit.account}];
    (credit.change < 0 ? account.spent : account.returned) += std::abs(credit.change);
    account.left = credit.left;
    account.most = std::max({account.most, credit.left, credit.left - credit.change});
    account.peak_use = std::max(account.peak_use, account.most - credit.left);
    account.is_counted &= credit.is_counted;
    account.is_known &= credit.is_known;
  }

  [[nodiscard]] Json rate(std::uint64_t bytes) const {
    const auto span_ns = static_cast<double>(to_ns.value_or(0) - from_ns.value_or(0));
    return span_ns > 0 ? Json(8e9 * static_cast<double>(bytes) / span_ns) : Json();
  }

  Json result(const Outcome& outcome, const trace::Metadata& metadata) override {
    Json channels = Json::array();
    for (const Beats& one : channels_) {
      channels.push_back({{"channel", upli::kChannels[channels.size()].name},
                          {"beats", one.beats},
                          {"data_bytes", one.bytes},
                          {"bits_per_second", rate(one.bytes)}});
    }
    Json flows = Json::array();
    for (const auto& [ends, flow] : flows_) {
      const auto number = [](const Address& end) {
        return end.type == Address::Type::kAny ? Json() : Json(end.low);
      };
      const auto measured = static_cast<double>(flow.measured);
      flows.push_back({{"src", number(ends.first)},
                       {"dst", number(ends.second)},
                       {"transactions", flow.transactions},
                       {"answered", flow.answered},
                       {"completed", flow.completed},
                       {"failed", flow.failed},
                       {"unknown", flow.unknown},
                       {"bytes", flow.bytes},
                       {"bits_per_second", rate(flow.bytes)},
                       {"mean_ns", measured > 0 ? Json(flow.latency_ns / measured) : Json()}});
    }
    Json credits = Json::array();
    for (const auto& [key, account] : accounts_) {
      const auto& [channel, port, name] = key;
      const bool is_known = account.is_known && !is_blind(Rule::kCreditOverrun, outcome);
      credits.push_back({{"channel", upli::info(channel).name},
                         {"port", port},
                         {"account", UpliCredit::kAccountNames[name]},
                         {"spent", account.spent},
                         {"returned", account.returned},
                         {"peak_use", account.returned != 0 && account.is_counted &&
                                              outcome.omissions.data_packets.empty() &&
                                              outcome.omissions.link_packets.empty()
                                          ? Json(account.peak_use)
                                          : Json()},
                         {"most", is_known ? Json(account.most) : Json()},
                         {"left", is_known ? Json(account.left) : Json()}});
    }
    return {{"channels", channels},
            {"flows", flows},
            {"credits", credits},
            {"pod", pod_report(metadata.model)}};
  }

  std::array<Beats, upli::kChannels.size()> channels_;
  std::map<std::tuple<upli::Channel, std::uint8_t, std::uint8_t>, Account> accounts_;
  std::map<std::pair<Address, Address>, Flow> flows_;
};

}  // namespace

std::unique_ptr<Report> ualink_report(const ReportOptions& options) {
  return std::make_unique<UalinkReport>(options);
}

}  // namespace ibscope::analysis
