#include <cmath>
#include <map>

#include "analysis/front_end.hpp"
#include "analysis/reports/report.hpp"
#include "analysis/reports/series.hpp"
#include "ibscope/protocol/front_end.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

// With no error in so many bits, the rate is below 3 / bits at 95% confidence.
constexpr double kErrorsThatMayHide = 3;

struct Traffic {
  void operator+=(const Traffic& other) {
    packets += other.packets;
    link_packets += other.link_packets;
    bytes += other.bytes;
    payload_bytes += other.payload_bytes;
    wire_bytes += other.wire_bytes;
    errors += other.errors;
  }

  std::uint64_t packets = 0;
  std::uint64_t link_packets = 0;
  std::uint64_t bytes = 0;
  std::uint64_t payload_bytes = 0;
  std::uint64_t wire_bytes = 0;
  std::uint64_t errors = 0;
};

using Speeds = std::array<double, hw::kDirections>;

double bits_in(std::uint64_t bytes) { return 8 * static_cast<double>(bytes); }

// Time that a trace did not record: from the last packet before a gap or the end of a segment to
// the first packet after it. Only the edges of these holes are summed, so memory stays bounded, and
// the sums of two spans of time add up to that of both.
struct Holes {
  void operator+=(const Holes& other) {
    open += other.open;
    edges_ns += other.edges_ns;
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir)
      last_bytes[dir] += other.last_bytes[dir];
  }

  // How much of the time up to `time_ns` is in them. Every edge in the sum must lie before that.
  [[nodiscard]] double ns_until(double time_ns, const Speeds& speeds) const {
    double ns = static_cast<double>(open) * time_ns + edges_ns;
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
      if (speeds[dir] > 0) ns -= bits_in(last_bytes[dir]) / speeds[dir] * 1e9;
    }
    return ns;
  }

  std::int64_t open = 0;  // Starts less ends
  double edges_ns = 0;    // The times of the ends less those of the starts
  // Of the packets at whose start a hole starts. Their own time was recorded, but only the end of
  // the trace may tell how long that was.
  std::array<std::uint64_t, hw::kDirections> last_bytes{};
};

struct BothWays : std::array<Traffic, hw::kDirections> {
  void operator+=(const BothWays& other) {
    for (std::size_t dir = 0; dir < size(); ++dir) (*this)[dir] += other[dir];
    holes += other.holes;
  }

  Holes holes;
};

class UsageReport final : public Report {
 public:
  explicit UsageReport(const ReportOptions& options)
      : Report(options), series_(options.interval_ns) {}

 private:
  [[nodiscard]] Levels levels() const override { return level_bit(Level::kTransport); }

  void add(const Subject& subject) override {
    const Record& record = subject.record;
    lost_ += record.gap.packets;
    // A link that is down carries nothing, and the trace shows that.
    if (record.is_break() && record.kind != Kind::kLinkState) note_break(record);
    if (!record.has_direction() || (!record.is_packet() && record.errors == 0)) return;
    // EBP is the sender's word on a fault elsewhere.
    Traffic one{.errors = (record.errors & ~error_bit(hw::Error::kEbp)) != 0};
    if (record.is_packet()) {
      ++(record.kind == Kind::kDataPacket ? one.packets : one.link_packets);
      one.payload_bytes = std::min(subject.layout.payload_bytes(), record.original_length);
      if (link_->host.protocol != record.protocol) link_ = &analysis::front_end(record.protocol);
      const Extent extent = link_->extent(subject, crc_bytes);
      one.bytes = extent.bytes;
      one.wire_bytes = extent.wire_bytes;
      if (is_in_hole_) end_hole(relative(record.time_ns));
      last_dir_ = record.dir;
      last_[record.dir] = {relative(record.time_ns), one.wire_bytes};
    }
    total_[record.dir] += one;
    if (from_ns) series_.at(relative(record.time_ns), *from_ns)[record.dir] += one;
    if (const auto lane = virtual_lane_of(subject)) lanes_[{record.dir, *lane}] += one;
  }

  void note_break(const Record& record) {
    if (!last_dir_ || std::exchange(is_in_hole_, true)) return;
    segment_end_ns_ =
        record.kind == Kind::kEnd ? std::optional(relative(record.time_ns)) : std::nullopt;
  }

  // A gap's time lies somewhere in its hole, but a segment was recorded up to its end.
  void end_hole(std::int64_t end_ns) {
    is_in_hole_ = false;
    const std::uint8_t dir = last_dir_.value_or(0);
    const auto [last_ns, last_bytes] = last_[dir];
    const std::int64_t start_ns = std::max(last_ns, segment_end_ns_.value_or(last_ns));
    if (end_ns <= start_ns || !from_ns) return;
    Holes start{1, -static_cast<double>(start_ns)};
    if (start_ns == last_ns) start.last_bytes[dir] = last_bytes;
    const Holes end{-1, static_cast<double>(end_ns)};
    for (const auto& [time_ns, edge] : {std::pair{start_ns, start}, {end_ns, end}}) {
      total_.holes += edge;
      series_.at(time_ns, *from_ns).holes += edge;
    }
  }

  void add(const Row& row) override {
    if (row.bytes) groups_[Group::of(row, groups_)] += {.packets = 1, .payload_bytes = *row.bytes};
  }

  // A network's ordinary captures show only the frames, and nothing of the line between them.
  [[nodiscard]] Json direction_json(std::size_t dir, double speed, double seconds,
                                    bool is_recording) const {
    const Traffic& traffic = total_[dir];
    const bool shows_line = is_recording || link_->host.public_link_types.empty();
    const double bits =
        (speed > 0 && shows_line ? speed * seconds : bits_in(traffic.wire_bytes)) *
        (shows_line ? chosen.line_bits_per_bit.value_or(link_->host.line_bits_per_bit) : 1);
    return {
        {"dir", dir},
        {"link_bits_per_second", speed > 0 ? Json(speed) : Json()},
        {"packets", traffic.packets},
        {"link_packets", traffic.link_packets},
        {"bytes", traffic.bytes},
        {"payload_bytes", traffic.payload_bytes},
        {"packets_per_second", ratio(static_cast<double>(traffic.packets), seconds)},
        {"bits_per_second", ratio(bits_in(traffic.bytes), seconds)},
        {"payload_bits_per_second", ratio(bits_in(traffic.payload_bytes), seconds)},
        {"utilisation", ratio(bits_in(traffic.wire_bytes), speed * seconds)},
        {"errors", traffic.errors},
        {"bit_error_rate", ratio(static_cast<double>(traffic.errors), bits)},
        {"bit_error_rate_below", traffic.errors == 0 ? ratio(kErrorsThatMayHide, bits) : Json()}};
  }

  Json result(const Outcome& /*outcome*/, const trace::Metadata& metadata) override {
    const bool is_recording = parse_object(metadata.settings).contains("device");
    const Speeds speeds{rates.bits_per_second(0), rates.bits_per_second(1)};
    // The range lasts until its last packet has passed.
    auto end_ns = static_cast<double>(to_ns.value_or(0));
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
      if (speeds[dir] > 0)
        end_ns = std::max(end_ns, static_cast<double>(last_[dir].first) +
                                      bits_in(last_[dir].second) / speeds[dir] * 1e9);
    }
    const double unrecorded_ns = std::max(0.0, total_.holes.ns_until(end_ns, speeds));
    const double seconds =
        (end_ns - static_cast<double>(from_ns.value_or(0)) - unrecorded_ns) / 1e9;

    Json lanes = Json::array();
    for (const auto& [key, traffic] : lanes_) {
      lanes.push_back(
          {{"dir", key.first},
           {"vl", key.second},
           {"packets", traffic.packets},
           {"bytes", traffic.bytes},
           {"bits_per_second", ratio(bits_in(traffic.bytes), seconds)},
           {"utilisation", ratio(bits_in(traffic.wire_bytes), speeds[key.first] * seconds)}});
    }
    Json groups = Json::array();
    for (const auto& [group, traffic] : groups_) {
      groups.emplace_back(group.json())
          .update({{"messages", traffic.packets},
                   {"payload_bytes", traffic.payload_bytes},
                   {"payload_bits_per_second", ratio(bits_in(traffic.payload_bytes), seconds)}});
    }
    Holes holes;
    auto bin_end_ns = static_cast<double>(from_ns.value_or(0));
    const auto point = [&](const BothWays& bin, std::uint64_t interval_ns) {
      Json members;
      const auto bin_ns = static_cast<double>(interval_ns);
      const double unrecorded_before_ns = holes.ns_until(bin_end_ns, speeds);
      holes += bin.holes;
      bin_end_ns += bin_ns;
      const double in_bin_ns = holes.ns_until(bin_end_ns, speeds) - unrecorded_before_ns;
      const double span = std::round(bin_ns - std::max(0.0, in_bin_ns)) / 1e9;
      for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
        members[fmt::format("packets_{}", dir)] = bin[dir].packets;
        members[fmt::format("bits_per_second_{}", dir)] = ratio(bits_in(bin[dir].bytes), span);
        members[fmt::format("utilisation_{}", dir)] =
            ratio(bits_in(bin[dir].wire_bytes), speeds[dir] * span);
        members[fmt::format("errors_{}", dir)] = bin[dir].errors;
      }
      return members;
    };
    return {{"seconds", seconds},
            {"unrecorded_seconds", unrecorded_ns / 1e9},
            {"lost", lost_ + metadata.unplaced_loss},
            {"directions",
             {direction_json(0, speeds[0], seconds, is_recording),
              direction_json(1, speeds[1], seconds, is_recording)}},
            {"lanes", lanes},
            {"connections", groups},
            {"series", series_.json(point)}};
  }

  BothWays total_{};
  std::array<std::pair<std::int64_t, std::uint64_t>, hw::kDirections>
      last_{};  // A packet's time and size
  std::map<std::pair<std::uint8_t, std::uint32_t>, Traffic> lanes_;
  std::map<Group, Traffic> groups_;
  Series<BothWays> series_;
  std::optional<std::uint8_t> last_dir_;
  std::optional<std::int64_t> segment_end_ns_;  // If that began the hole
  bool is_in_hole_ = false;
  std::uint64_t lost_ = 0;
  const analysis::FrontEnd* link_ = analysis::front_ends().front();  // Of the latest packet
};

}  // namespace

std::unique_ptr<Report> usage_report(const ReportOptions& options) {
  return std::make_unique<UsageReport>(options);
}

}  // namespace ibscope::analysis
