#include <map>
#include <utility>

#include "analysis/reports/report.hpp"
#include "analysis/reports/series.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::size_t kMostSpells = 1000;

using LaneKey = std::pair<std::uint8_t, std::uint8_t>;  // Direction, VL

// The fewest blocks that each lane had.
struct Lows : std::map<LaneKey, std::int32_t> {
  void add(LaneKey lane, std::int32_t blocks) {
    std::int32_t& low = try_emplace(lane, blocks).first->second;
    low = std::min(low, blocks);
  }
  void operator+=(const Lows& other) {
    for (const auto& [lane, blocks] : other) add(lane, blocks);
  }
};

class CreditsReport final : public Report {
 public:
  explicit CreditsReport(const ReportOptions& options)
      : Report(options), series_(options.interval_ns) {}

 private:
  struct Lane {
    std::uint64_t packets = 0;
    std::uint64_t blocks = 0;
    std::uint64_t updates = 0;
    std::uint64_t overruns = 0;
    std::optional<std::int32_t> least, most;
    std::optional<std::int64_t> updated_ns, longest_silence_ns;
    std::optional<std::pair<std::uint64_t, std::int64_t>> starved_since;  // Frame and time
    std::uint64_t starvations = 0;
    std::uint64_t starved_ns = 0;
    Json spells = Json::array();
  };

  [[nodiscard]] bool is_only_about_infiniband() const override { return true; }
  [[nodiscard]] Levels levels() const override { return 0; }

  static std::uint64_t between(std::int64_t from, std::int64_t to) {
    return to < from ? 0 : static_cast<std::uint64_t>(to) - from;
  }

  // Without a frame, the trace does not show how it ended.
  static void end_spell(Lane& lane, std::optional<std::uint64_t> frame, std::int64_t time_ns) {
    const auto since = std::exchange(lane.starved_since, {});
    if (!since) return;
    lane.starved_ns += between(since->second, time_ns);
    if (lane.starvations++ >= kMostSpells) return;
    lane.spells.push_back({{"from_frame", since->first},
                           {"to_frame", or_null(frame)},
                           {"from_ns", since->second},
                           {"duration_ns", between(since->second, time_ns)}});
  }

  void credit(const protocol::Subject& subject, const Credit& credit) override {
    if (!is_inside) return;
    const std::int64_t now_ns = relative(subject.record.time_ns);
    Lane& lane = lanes_[{credit.dir, credit.vl}];
    lane.packets += credit.spent != 0;
    lane.blocks += credit.spent;
    if (credit.is_update) {
      ++lane.updates;
      if (lane.updated_ns)
        lane.longest_silence_ns =
            std::max(lane.longest_silence_ns.value_or(0),
                     static_cast<std::int64_t>(between(*lane.updated_ns, now_ns) & INT64_MAX));
      lane.updated_ns = now_ns;
    }
    if (!credit.starved)
      end_spell(lane, credit.blocks ? std::optional(subject.frame) : std::nullopt, now_ns);
    if (!credit.blocks) return;
    if (credit.starved && !lane.starved_since) lane.starved_since = {subject.frame, now_ns};
    lane.overruns += credit.spent != 0 && *credit.blocks < 0;
    lane.least = std::min(lane.least.value_or(INT32_MAX), *credit.blocks);
    lane.most = std::max(lane.most.value_or(INT32_MIN), *credit.blocks);
    series_.at(now_ns, from_ns.value_or(0)).add({credit.dir, credit.vl}, *credit.blocks);
  }

  Json result(const Outcome& /*outcome*/, const trace::Metadata& /*metadata*/) override {
    Json lanes = Json::array();
    for (auto& [key, lane] : lanes_) {
      end_spell(lane, {}, to_ns.value_or(0));
      lanes.push_back({{"dir", key.first},
                       {"vl", key.second},
                       {"packets", lane.packets},
                       {"blocks", lane.blocks},
                       {"updates", lane.updates},
                       {"longest_silence_ns", or_null(lane.longest_silence_ns)},
                       {"least_credit", or_null(lane.least)},
                       {"most_credit", or_null(lane.most)},
                       {"overruns", lane.overruns},
                       {"starvations", lane.starvations},
                       {"starved_ns", lane.starved_ns},
                       {"starved", lane.spells}});
    }
    const auto point = [this](const Lows& lows, std::uint64_t) {
      Json members = Json::object();
      for (const auto& [key, lane] : lanes_) {
        if (lane.least)
          members[fmt::format("credit_{}_vl{}", key.first, key.second)] =
              lows.contains(key) ? Json(lows.at(key)) : Json();
      }
      return members;
    };
    return {{"lanes", lanes}, {"series", series_.json(point)}};
  }

  std::map<LaneKey, Lane> lanes_;
  Series<Lows> series_;
};

}  // namespace

std::unique_ptr<Report> credits_report(const ReportOptions& options) {
  return std::make_unique<CreditsReport>(options);
}

}  // namespace ibscope::analysis
