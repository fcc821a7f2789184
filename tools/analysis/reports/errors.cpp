#include <fmt/core.h>

#include <map>
#include <utility>

#include "analysis/congestion/report.hpp"
#include "analysis/front_end.hpp"
#include "analysis/reports/report.hpp"
#include "analysis/verify.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

constexpr std::uint64_t kMostFrames = 100'000;

class ErrorsReport final : public Report {
 public:
  using Report::Report;

 private:
  enum class Layer : std::uint8_t { kCapture, kLink, kTransport, kManagement, kStorage };
  static constexpr std::array<std::string_view, 5> kLayerNames{"capture", "link", "transport",
                                                               "management", "storage"};

  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t first_ns = UINT64_MAX;
    std::uint64_t last_ns = 0;
    FrameList frames;
    std::string example;
    std::optional<Rule> rule;
  };

  [[nodiscard]] Levels levels() const override {
    return level_bit(Level::kTransport) | level_bit(Level::kMad) | level_bit(Level::kScsi);
  }

  [[nodiscard]] bool pairs_marks() const override { return true; }

  Tally& count(Layer layer, std::string_view kind, std::uint64_t frame, std::uint64_t time_ns,
               std::string_view example = {}) {
    Tally& tally = kinds_[{layer, kind}];
    if (tally.count++ < kMostFrames && frame != 0) tally.frames.add(frame);
    if (time_ns < tally.first_ns) tally.example = example;
    tally.first_ns = std::min(tally.first_ns, time_ns);
    tally.last_ns = std::max(tally.last_ns, time_ns);
    return tally;
  }

  void add(const Subject& subject) override {
    const Record& record = subject.record;
    const auto note = [&](Layer layer, std::string_view kind, std::string_view example = {}) {
      count(layer, kind, last_frame, record.time_ns, example);
    };
    if (record.errors != 0) {
      for (const std::string_view name : error_names(record))
        note(Layer::kLink, name,
             record.is_packet() ? front_end(record.protocol).error_text(record.errors)
                                : "between packets");
    }
    if (record.kind == Kind::kGap)
      note(Layer::kCapture, "gap", fmt::format("{} packets lost", record.gap.packets));
    if (record.kind == Kind::kLinkState || record.is_packet()) {
      const bool is_up = record.is_packet() || record.link_state.up;
      if (std::exchange(is_up_[record.dir], is_up) && !is_up)
        note(Layer::kLink, "link_down", fmt::format("direction {}", record.dir));
    }
    if (record.kind == Kind::kLinkState && record.link_state.up &&
        std::exchange(is_wide_[record.dir], record.link_state.wide) && !record.link_state.wide) {
      note(Layer::kLink, "lane_loss", fmt::format("direction {} went from 4X to 1X", record.dir));
    }
    if (record.kind == Kind::kLinkState) {
      const hw::LinkState before = std::exchange(states_[record.dir], record.link_state);
      if (record.link_state.local_fault && !before.local_fault)
        note(Layer::kLink, "local_fault", fmt::format("direction {}", record.dir));
      if (record.link_state.remote_fault && !before.remote_fault)
        note(Layer::kLink, "remote_fault", fmt::format("direction {}", record.dir));
    }
    if (record.is_packet() || record.kind == Kind::kTs1) {
      if (std::exchange(has_carried_[record.dir], record.is_packet()) && !record.is_packet())
        note(Layer::kLink, "retraining", fmt::format("direction {}", record.dir));
    }
  }

  void notification(const Notification& notification) override {
    if (chosen.range.holds(notification.frame)) congestion_.add(notification);
  }

  void pause(const Pause& pause) override {
    if (chosen.range.holds(pause.frame)) congestion_.add(pause);
  }

  void packet(const Packet& packet) override {
    if (!chosen.range.holds(packet.frame())) return;
    congestion_.marks += !packet.is_copy && is_marked(packet.subject);
    if (!packet.is_copy && !packet.refuses()) return;
    const auto note = [&](Layer layer, std::string_view kind, std::string_view example) {
      count(layer, kind, packet.frame(), packet.time_ns(), example);
    };
    if (packet.is_copy) return note(Layer::kCapture, "duplicate", "a packet seen twice");
    if (packet.read(kAethSyndromeOpcode) == kRnr) return note(Layer::kTransport, "rnr", {});
    note(Layer::kTransport, "nak", nak_name(packet.read(kAethSyndromeErrorCode)));
  }

  void add(const Row& row) override {
    const Layer layer = row.level == Level::kMad    ? Layer::kManagement
                        : row.level == Level::kScsi ? Layer::kStorage
                                                    : Layer::kTransport;
    for (const Retry& retry : row.retries) {
      if (retry.cause == Retry::Cause::kTimeOut)
        count(layer, layer == Layer::kTransport ? "time_out" : "mad_retry", retry.frame,
              retry.time_ns, row.operation + " sent again");
      if (retry.cause == Retry::Cause::kDuplicate)
        count(layer, "duplicate", retry.frame, retry.time_ns, "in a " + row.operation);
    }
    if (const auto kind = front_end(row.first.protocol()).error_kind(row); !kind.empty())
      count(layer, kind, row.first.frame(), row.first.time_ns(), row.operation + ": " + row.status);
    if (layer != Layer::kTransport && row.complete && row.status != Row::kOk) {
      count(layer, layer == Layer::kStorage ? "scsi_status" : "mad_status", row.first.frame(),
            row.first.time_ns(), row.operation + ": " + row.status);
    }
  }

  void finding(const Finding& finding) override {
    if (finding.is_error_flag || !chosen.range.holds(finding.frame)) return;
    // The kind "length" is the link's own.
    const bool is_of_link =
        finding.rule == Rule::kCreditOverrun || finding.rule == Rule::kPauseIgnored;
    count(is_of_link ? Layer::kLink : Layer::kTransport,
          finding.rule == Rule::kLength ? "message_length" : name_in(kRuleNames, finding.rule),
          finding.frame, finding.time_ns, finding.message)
        .rule = finding.rule;
  }

  Json result(const Outcome& outcome, const trace::Metadata& /*metadata*/) override {
    Json kinds = Json::array();
    std::uint64_t total = 0;
    for (const auto& [key, tally] : kinds_) {
      if (tally.rule && is_blind(*tally.rule, outcome)) continue;
      total += tally.count;
      kinds.push_back({{"layer", name_in(kLayerNames, key.first)},
                       {"kind", key.second},
                       {"count", tally.count},
                       {"first_ns", relative(tally.first_ns)},
                       {"last_ns", relative(tally.last_ns)},
                       {"frames", tally.frames.numbers()},
                       {"example", tally.example}});
    }
    return {{"errors", total}, {"kinds", kinds}, {"congestion", congestion_.json()}};
  }

  std::map<std::pair<Layer, std::string_view>, Tally> kinds_;
  CongestionTotals congestion_;
  std::array<hw::LinkState, hw::kDirections> states_{};
  std::array<bool, hw::kDirections> is_up_{};
  std::array<bool, hw::kDirections> is_wide_{};
  std::array<bool, hw::kDirections> has_carried_{};  // Packets, since it last trained
};

}  // namespace

std::unique_ptr<Report> errors_report(const ReportOptions& options) {
  return std::make_unique<ErrorsReport>(options);
}

}  // namespace ibscope::analysis
