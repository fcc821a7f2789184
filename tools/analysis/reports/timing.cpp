#include <algorithm>
#include <bit>
#include <map>

#include "analysis/reports/report.hpp"
#include "analysis/reports/series.hpp"

namespace ibscope::analysis {
namespace {

struct Spread {
  void operator+=(const Spread& other) {
    count += other.count;
    sum_ns += other.sum_ns;
    min_ns = std::min(min_ns, other.min_ns);
    max_ns = std::max(max_ns, other.max_ns);
  }

  [[nodiscard]] Json json() const {
    const auto if_any = [this](auto value) { return count != 0 ? Json(value) : Json(); };
    return {{"count", count},
            {"min_ns", if_any(min_ns)},
            {"mean_ns", if_any(sum_ns / static_cast<double>(std::max<std::uint64_t>(count, 1)))},
            {"max_ns", if_any(max_ns)}};
  }

  std::uint64_t count = 0;
  double sum_ns = 0;
  std::uint64_t min_ns = UINT64_MAX;
  std::uint64_t max_ns = 0;
};

Spread spread_of(std::uint64_t latency_ns) {
  return {1, static_cast<double>(latency_ns), latency_ns, latency_ns};
}

class Latencies {
 public:
  void add(const Row& row) {
    if (!row.latency_ns) {
      incomplete_ += !row.complete;
      return;
    }
    const std::uint64_t latency_ns = *row.latency_ns;
    if (spread_.count == 0 || latency_ns > spread_.max_ns) slowest_frame_ = row.first.frame();
    spread_ += spread_of(latency_ns);
    auto bucket = std::ranges::lower_bound(buckets_, rounded(latency_ns), {}, &Bucket::highest_ns);
    if (bucket == buckets_.end() || rounded(bucket->highest_ns) != rounded(latency_ns))
      bucket = buckets_.insert(bucket, Bucket());
    bucket->highest_ns = std::max(bucket->highest_ns, latency_ns);
    ++bucket->count;
  }

  [[nodiscard]] Json json() const {
    Json json = spread_.json();
    json["p99_ns"] = Json();
    std::uint64_t above = spread_.count / 100;
    for (auto bucket = buckets_.rbegin(); bucket != buckets_.rend(); above -= bucket++->count) {
      json["p99_ns"] = bucket->highest_ns;
      if (bucket->count > above) break;
    }
    json["slowest_frame"] = spread_.count != 0 ? Json(slowest_frame_) : Json();
    json["incomplete"] = incomplete_;
    return json;
  }

 private:
  // Those that agree in their first nine bits, which is to 0.4%.
  struct Bucket {
    std::uint64_t highest_ns = 0;
    std::uint64_t count = 0;
  };

  static std::uint64_t rounded(std::uint64_t value) {
    const int shift = std::max(0, static_cast<int>(std::bit_width(value)) - 9);
    return value >> shift << shift;
  }

  Spread spread_;
  std::vector<Bucket> buckets_;
  std::uint64_t slowest_frame_ = 0;
  std::uint64_t incomplete_ = 0;
};

class TimingReport final : public Report {
 public:
  explicit TimingReport(const ReportOptions& options)
      : Report(options), series_(options.interval_ns) {}

 private:
  [[nodiscard]] Levels levels() const override {
    return level_bit(Level::kTransport) | level_bit(Level::kMad) | level_bit(Level::kScsi);
  }

  void add(const Row& row) override {
    if (!row.latency_ns && row.complete) return;
    by_connection_[Group::of(row, by_connection_)].add(row);
    const Group all{.level = row.level, .operation = row.operation};
    if (by_operation_.size() < kMostGroups || by_operation_.contains(all))
      by_operation_[all].add(row);
    // A SCSI command's messages are in the series already.
    if (row.latency_ns && row.level != Level::kScsi)
      series_.at(row.first.relative_ns(), from_ns.value_or(0)) += spread_of(*row.latency_ns);
  }

  static Json table(const std::map<Group, Latencies>& groups) {
    Json lines = Json::array();
    for (const auto& [group, latencies] : groups)
      lines.emplace_back(group.json()).update(latencies.json());
    return lines;
  }

  Json result(const Outcome& /*outcome*/, const trace::Metadata& /*metadata*/) override {
    return {{"operations", table(by_operation_)},
            {"connections", table(by_connection_)},
            {"series",
             series_.json([](const Spread& spread, std::uint64_t) { return spread.json(); })}};
  }

  std::map<Group, Latencies> by_connection_;
  std::map<Group, Latencies> by_operation_;
  Series<Spread> series_;
};

}  // namespace

std::unique_ptr<Report> timing_report(const ReportOptions& options) {
  return std::make_unique<TimingReport>(options);
}

}  // namespace ibscope::analysis
