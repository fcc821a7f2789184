#include "analysis/congestion/report.hpp"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "analysis/congestion/flow_figures.hpp"
#include "analysis/congestion/stalls.hpp"
#include "analysis/reports/series.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::size_t kMostStorms = 1000;
// One long pause and its renewal are ordinary flow control on a slow link.
constexpr std::uint64_t kLeastFramesInAStorm = 3;

// Whom a stall holds up.
struct Sender {
  [[nodiscard]] Json priority_json() const {
    return lane == Pause::kWholeLink ? Json() : Json(lane);
  }
  [[nodiscard]] std::string column() const {
    if (is_starved) return fmt::format("starved_{}_vl{}", dir, lane);
    return lane == Pause::kWholeLink ? fmt::format("paused_{}_all", dir)
                                     : fmt::format("paused_{}_p{}", dir, lane);
  }
  bool operator<(const Sender& other) const {
    return std::tie(is_starved, dir, lane) < std::tie(other.is_starved, other.dir, other.lane);
  }

  bool is_starved = false;  // Of credits. Otherwise it is paused
  std::uint8_t dir = 0;
  std::uint8_t lane = 0;  // A VL, or a priority
};

// A stall may span many points of the series, so only its two edges are entered. The time stalled
// up to T is then `open * T + ns`, summed over all earlier edges.
struct StallEdges {
  void operator+=(const StallEdges& other) {
    open += other.open;
    ns += other.ns;
  }
  [[nodiscard]] double ns_until(double time_ns) const {
    return static_cast<double>(open) * time_ns + ns;
  }

  std::int64_t open = 0;
  double ns = 0;
};

struct CongestionBin {
  void operator+=(const CongestionBin& other) {
    marks += other.marks;
    notifications += other.notifications;
    pause_frames += other.pause_frames;
    for (const auto& [sender, more] : other.edges) edges[sender] += more;
  }

  std::uint64_t marks = 0;
  std::uint64_t notifications = 0;
  std::uint64_t pause_frames = 0;
  std::map<Sender, StallEdges> edges;
};

double ns_between(std::int64_t from_ns, std::int64_t to_ns) {
  return to_ns > from_ns ? static_cast<double>(static_cast<std::uint64_t>(to_ns) - from_ns) : 0;
}

std::uint64_t whole_ns(double ns) { return static_cast<std::uint64_t>(std::min(ns, 1e19)); }

class CongestionReport final : public Report {
 public:
  explicit CongestionReport(const ReportOptions& options)
      : Report(options), series_(options.interval_ns) {}

 private:
  struct Stalled {
    Stalls stalls;
    std::uint64_t count = 0;
    double total_ns = 0;
    double longest_ns = 0;
    std::optional<std::uint64_t> first_frame;
    // Only of pauses.
    std::uint64_t pauses = 0;
    std::uint64_t resumes = 0;
    std::uint64_t quanta = 0;
    bool lacks_rate = false;
    bool dir_is_guess = false;
  };

  [[nodiscard]] bool is_only_about_infiniband() const override { return true; }
  [[nodiscard]] bool pairs_marks() const override { return true; }
  [[nodiscard]] Levels levels() const override { return level_bit(Level::kTransport); }

  CongestionBin& bin_at(std::int64_t time_ns) { return series_.at(time_ns, from_ns.value_or(0)); }

  // From the packet before a gap or the end of a segment to the one after it, nothing was recorded.
  void add(const protocol::Subject& subject) override {
    const Record& record = subject.record;
    is_in_hole_ |= last_packet_ns_ && record.is_break() && record.kind != Kind::kLinkState;
    if (!record.is_packet()) return;
    const std::int64_t now_ns = relative(record.time_ns);
    if (std::exchange(is_in_hole_, false))
      unrecorded_ns_ += ns_between(last_packet_ns_.value_or(now_ns), now_ns);
    last_packet_ns_ = now_ns;
  }

  void packet(const Packet& packet) override {
    if (packet.is_copy || !chosen.range.holds(packet.frame())) return;
    const bool has_mark = is_marked(packet.subject);
    flows_.add(packet, has_mark);
    if (!has_mark) return;
    ++totals_.marks;
    ++bin_at(relative(packet.time_ns())).marks;
  }

  void notification(const Notification& notification) override {
    if (!chosen.range.holds(notification.frame)) return;
    flows_.add(notification);
    totals_.add(notification);
    ++bin_at(relative(notification.time_ns)).notifications;
  }

  void connection(const Connection& connection) override { flows_.add(connection); }

  // A stall that began before the range still counts in it.
  [[nodiscard]] bool is_after_range(std::int64_t time_ns) const {
    return chosen.range.is_past() && time_ns > to_ns;
  }

  void pause(const Pause& pause) override {
    const std::int64_t now_ns = relative(pause.time_ns);
    if (is_after_range(now_ns)) return;
    const Sender sender{false, pause.dir, pause.priority};
    Stalled& stalled = senders_[sender];
    count(sender, stalled.stalls.add(pause.frame, now_ns, pause.duration_ns.value_or(0)));
    stalled.dir_is_guess |= pause.dir_is_guess;
    if (!chosen.range.holds(pause.frame)) return;
    ++(pause.quanta != 0 ? stalled.pauses : stalled.resumes);
    stalled.quanta += pause.quanta;
    stalled.lacks_rate |= !pause.duration_ns;
    if (!stalled.first_frame) stalled.first_frame = pause.frame;
    if (totals_.add(pause)) ++bin_at(now_ns).pause_frames;
  }

  void pauses_unknown(std::uint64_t time_ns) override {
    if (is_after_range(relative(time_ns))) return;
    for (auto& [sender, stalled] : senders_) {
      if (!sender.is_starved) count(sender, stalled.stalls.cut(relative(time_ns)));
    }
  }

  void credit(const protocol::Subject& subject, const Credit& credit) override {
    const std::int64_t now_ns = relative(subject.record.time_ns);
    const Sender sender{true, credit.dir, credit.vl};
    if (is_after_range(now_ns) || (!credit.starved && !senders_.contains(sender))) return;
    count(sender, senders_[sender].stalls.add(subject.frame, now_ns,
                                              credit.starved ? Stalls::kUntilReleased : 0));
  }

  void count(const Sender& sender, const std::optional<Stall>& stall, bool is_open = false) {
    if (!stall || !from_ns || !to_ns || stall->to_ns < *from_ns) return;
    const std::int64_t start_ns = std::min(std::max(stall->from_ns, *from_ns), *to_ns);
    const std::int64_t end_ns = std::clamp(stall->to_ns, start_ns, *to_ns);
    const double length_ns = ns_between(start_ns, end_ns);
    Stalled& stalled = senders_[sender];
    ++stalled.count;
    stalled.total_ns += length_ns;
    stalled.longest_ns = std::max(stalled.longest_ns, length_ns);
    if (!stalled.first_frame) stalled.first_frame = stall->from_frame;
    bin_at(start_ns).edges[sender] += {1, -static_cast<double>(start_ns)};
    bin_at(end_ns).edges[sender] += {-1, static_cast<double>(end_ns)};

    if (sender.is_starved || stall->requests < kLeastFramesInAStorm ||
        length_ns < static_cast<double>(chosen.storm_ns) || storm_count_++ >= kMostStorms)
      return;
    storms_.push_back({{"dir", sender.dir},
                       {"priority", sender.priority_json()},
                       {"from_ns", start_ns},
                       {"duration_ns", whole_ns(length_ns)},
                       {"pauses", stall->requests},
                       {"from_frame", stall->from_frame},
                       {"to_frame", is_open ? Json() : Json(stall->to_frame)}});
  }

  static Json pauses_json(const Sender& sender, const Stalled& stalled, double recorded_ns,
                          double remaining_ns) {
    const auto timed = [&stalled](const Json& value) {
      return stalled.lacks_rate ? Json() : value;
    };
    return {{"dir", sender.dir},
            {"dir_is_guess", stalled.dir_is_guess},
            {"priority", sender.priority_json()},
            {"pauses", stalled.pauses},
            {"resumes", stalled.resumes},
            {"quanta", stalled.quanta},
            {"paused_ns", timed(whole_ns(stalled.total_ns))},
            {"paused_share", timed(ratio(stalled.total_ns, recorded_ns))},
            {"longest_ns", timed(whole_ns(stalled.longest_ns))},
            {"remaining_ns", timed(whole_ns(remaining_ns))},
            {"first_frame", or_null(stalled.first_frame)}};
  }

  static Json starved_json(const Sender& sender, const Stalled& stalled, double recorded_ns) {
    return {{"dir", sender.dir},
            {"vl", sender.lane},
            {"starvations", stalled.count},
            {"starved_ns", whole_ns(stalled.total_ns)},
            {"starved_share", ratio(stalled.total_ns, recorded_ns)},
            {"longest_ns", whole_ns(stalled.longest_ns)},
            {"first_frame", or_null(stalled.first_frame)}};
  }

  Json series_json() {
    if (to_ns) bin_at(*to_ns);
    std::map<Sender, StallEdges> sums;
    auto bin_start_ns = static_cast<double>(from_ns.value_or(0));
    return series_.json([&](const CongestionBin& bin, std::uint64_t interval_ns) {
      const auto bin_ns = static_cast<double>(interval_ns);
      Json point{
          {"marks", bin.marks}, {"cnps", bin.notifications}, {"pause_frames", bin.pause_frames}};
      for (const auto& [sender, stalled] : senders_) {
        if (stalled.count == 0) continue;
        StallEdges& sum = sums[sender];
        const double before_ns = sum.ns_until(bin_start_ns);
        if (const auto found = bin.edges.find(sender); found != bin.edges.end())
          sum += found->second;
        point[sender.column()] = (sum.ns_until(bin_start_ns + bin_ns) - before_ns) / bin_ns;
      }
      bin_start_ns += bin_ns;
      return point;
    });
  }

  Json result(const Outcome& outcome, const trace::Metadata& /*metadata*/) override {
    const std::int64_t end_ns = to_ns.value_or(0);
    const double recorded_ns = ns_between(from_ns.value_or(0), end_ns) - unrecorded_ns_;
    Json pauses = Json::array();
    Json starved = Json::array();
    for (auto& [sender, stalled] : senders_) {
      const double remaining_ns =
          ns_between(end_ns, stalled.stalls.running().value_or(Stall()).to_ns);
      count(sender, stalled.stalls.cut(end_ns), remaining_ns > 0);
      if (!stalled.first_frame) continue;
      if (sender.is_starved) {
        starved.push_back(starved_json(sender, stalled, recorded_ns));
      } else {
        pauses.push_back(pauses_json(sender, stalled, recorded_ns, remaining_ns));
      }
    }
    const auto rate_of = [this](std::size_t dir) {
      return rates.bits_per_second(dir) > 0 ? Json(rates.bits_per_second(dir)) : Json();
    };
    Json json{{"seconds", recorded_ns / 1e9}, {"link_bits_per_second", {rate_of(0), rate_of(1)}}};
    const Omissions& left_out = outcome.omissions;
    const std::string& reason =
        left_out.data_packets.empty() ? left_out.link_packets : left_out.data_packets;
    json["incomplete"] = reason.empty() ? Json() : Json(reason);
    json.update(totals_.json());
    json.update({{"flows", flows_.json(recorded_ns / 1e9)},
                 {"pauses", pauses},
                 {"storm_threshold_ns", chosen.storm_ns},
                 {"storm_count", storm_count_},
                 {"storms", storms_},
                 {"starved", starved},
                 {"series", series_json()}});
    return json;
  }

  CongestionTotals totals_;
  FlowFigures flows_;
  std::map<Sender, Stalled> senders_;
  Json storms_ = Json::array();
  std::uint64_t storm_count_ = 0;
  Series<CongestionBin> series_;
  std::optional<std::int64_t> last_packet_ns_;
  bool is_in_hole_ = false;
  double unrecorded_ns_ = 0;
};

}  // namespace

std::unique_ptr<Report> congestion_report(const ReportOptions& options) {
  return std::make_unique<CongestionReport>(options);
}

}  // namespace ibscope::analysis
