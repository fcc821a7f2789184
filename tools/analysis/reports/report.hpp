#pragma once

#include <memory>
#include <optional>
#include <span>

#include "analysis/analysis.hpp"
#include "analysis/json.hpp"
#include "analysis/link_rates.hpp"
#include "analysis/range.hpp"

// Each report is a JSON object, as docs/guide/reports.md describes it.
namespace ibscope::analysis {

struct ReportOptions {
  Range range;
  std::optional<std::uint64_t> interval_ns;    // Of a series
  std::optional<double> link_bits_per_second;  // Of data, for a trace that does not say
  std::optional<double> line_bits_per_bit;     // Of its line code, if its rate has a name
  std::uint64_t storm_ns = 1'000'000;          // A pause that lasts so long is a storm
};

// Gives a report what lies in its range.
class Report : public Listener {
 public:
  explicit Report(const ReportOptions& options)
      : chosen(options), rates(options.link_bits_per_second) {}

  // It is about one link. Throws InputError, also if the reader gives those of several cards.
  Json make(trace::Reader& reader, Options options, Outcome& outcome);

  void entry(const protocol::Subject& subject, const trace::Entry& entry) final;
  void row(const Row& row) final {
    if (chosen.range.holds(row.first.frame())) add(row);
  }

 protected:
  [[nodiscard]] virtual Levels levels() const = 0;
  [[nodiscard]] virtual bool is_only_about_infiniband() const { return false; }
  [[nodiscard]] virtual bool pairs_marks() const { return false; }
  virtual void add(const protocol::Subject& /*subject*/) {}
  virtual void add(const Row& /*row*/) {}
  virtual Json result(const Outcome& outcome, const trace::Metadata& metadata) = 0;

  // All times in reports count from the first frame.
  [[nodiscard]] std::int64_t relative(std::uint64_t time_ns) const {
    return static_cast<std::int64_t>(time_ns - origin_ns_);
  }

  ReportOptions chosen;
  bool is_inside = false;        // The latest entry
  std::uint64_t last_frame = 0;  // Inside the range or not
  std::uint32_t crc_bytes = 0;   // At the end of the latest entry
  LinkRates rates;               // As they last were in the range
  // Of the range's packets, or its own times where it has those.
  std::optional<std::int64_t> from_ns, to_ns;

 private:
  std::uint64_t origin_ns_ = 0;
};

struct ReportType {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Report> (*make)(const ReportOptions&);
  std::string (*text)(const Json& report);
};

// Those for any protocol, and then those of each front end.
std::span<const ReportType> reports();

std::unique_ptr<Report> errors_report(const ReportOptions& options);
std::unique_ptr<Report> timing_report(const ReportOptions& options);
std::unique_ptr<Report> usage_report(const ReportOptions& options);
std::unique_ptr<Report> credits_report(const ReportOptions& options);
std::unique_ptr<Report> connections_report(const ReportOptions& options);

inline Json ratio(double amount, double whole) { return whole > 0 ? Json(amount / whole) : Json(); }

// Tables by connection and operation have at most so many lines, and one for all others.
inline constexpr std::size_t kMostGroups = 10'000;

// Rows that count together.
struct Group {
  // What does not fit into `groups` any more is pooled.
  template <typename Groups>
  static Group of(const Row& row, const Groups& groups) {
    Group group{row.connection, row.src.address, row.dst, row.level, row.operation};
    // A sweep talks to every port.
    if (!row.connection) group.src = {}, group.dst = {};
    return groups.size() < kMostGroups || groups.contains(group) ? group
                                                                 : Group{.operation = "others"};
  }

  [[nodiscard]] Json json() const;
  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the implied `!= 0` for a pointer.
  std::strong_ordering operator<=>(const Group&) const = default;

  std::optional<std::uint64_t> connection;
  Address src;
  Endpoint dst;
  Level level = Level::kTransport;
  std::string operation;
};

}  // namespace ibscope::analysis
