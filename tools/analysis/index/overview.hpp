#pragma once

#include <array>
#include <map>
#include <vector>

#include "analysis/index/paused_time.hpp"
#include "analysis/index/psn_order.hpp"
#include "analysis/index/scan.hpp"
#include "analysis/link_rates.hpp"

namespace ibscope::analysis {

// A trace over time, exact at any scale. It keeps a small sample of each frame in a temporary
// file, and sums for each run of them in memory.
class Overview final : private Listener {
 public:
  static constexpr std::size_t kMostMarks = 10'000;

  // With a card, it is of that one's link alone.
  Overview(const Snapshot& snapshot, Assignments assignments,
           std::optional<std::uint64_t> card = {});

  // Counts, links, triggers, markers and names, so far.
  [[nodiscard]] Json facts() const;
  // For equal steps from one time to before the other, both since the first frame. With a VL,
  // the packets and credits are of that one.
  [[nodiscard]] Json timeline(std::uint64_t from_ns, std::uint64_t to_ns, std::size_t steps,
                              std::optional<std::size_t> vl) const;
  // Of a frame that the pass has got well beyond.
  [[nodiscard]] PsnOrder::Place order_of(std::uint64_t frame) const;

 private:
  static constexpr std::size_t kLanes = 17;  // The last stands for link packets
  static constexpr std::int16_t kNoCredit = INT16_MAX;

  struct Sample {
    std::uint64_t time_ns = 0;
    float latency_ns = 0;
    std::uint16_t bytes = 0;
    std::int16_t credit = kNoCredit;
    std::uint8_t dir = 0;
    std::uint8_t lane = 0;
    std::uint8_t credit_dir = 0;
    std::uint8_t credit_lane = 0;
    PsnOrder::Place order{};
    bool has_error : 1 = false;
    bool is_marked : 1 = false;
    bool notifies : 1 = false;
    bool pauses : 1 = false;
  };

  // What the pass has learnt of a frame after its entry.
  struct Amendment {
    std::uint64_t frame = 0;
    std::optional<float> latency_ns;
    std::optional<PsnOrder::Place> order;
    bool has_failed = false;
    bool pauses = false;
  };

  // An error between packets, or a gap. The counts are of all up to here.
  struct Event {
    std::uint64_t time_ns = 0;
    std::uint64_t frame_before = 0;
    std::uint64_t errors = 0;
    std::uint64_t gaps = 0;
  };

  struct Sum {
    Sum();
    void add(const Sample& sample);
    void add(const Sum& other);

    std::array<std::array<std::uint64_t, kLanes>, hw::kDirections> bytes{};
    std::array<std::array<std::int16_t, kLanes>, hw::kDirections> credit{};
    std::array<std::array<std::uint64_t, kLanes>, hw::kDirections> packets{};
    std::uint64_t errors = 0;
    std::uint64_t marks = 0;
    std::uint64_t notifications = 0;
    std::uint64_t pause_frames = 0;
    float latency_ns = 0;
  };

  void entry(const protocol::Subject& subject, const trace::Entry& entry) override;
  void add_marks(const trace::Entry& entry);
  void add_event(const Record& record);
  void publish();
  void packet(const Packet& packet) override;
  void row(const Row& row) override;
  void credit(const protocol::Subject& subject, const Credit& credit) override;
  void pause(const Pause& pause) override;
  void pauses_unknown(std::uint64_t time_ns) override;
  [[nodiscard]] std::uint64_t since_origin(std::uint64_t time_ns) const {
    return time_ns - std::min(time_ns, origin_ns_);
  }
  [[nodiscard]] std::span<Sample> samples() const;
  // The last one whose member is below the value, or one with no counts.
  [[nodiscard]] Event event_before(std::uint64_t Event::*member, std::uint64_t value) const;
  [[nodiscard]] Sum sum(std::size_t first, std::size_t end) const;

  std::uint64_t origin_ns_;
  // Only the pass uses these. It takes the lock once for many of them, in publish().
  std::vector<Sample> fresh_;
  std::vector<Amendment> amendments_;
  std::uint64_t frames_ = 0;
  std::uint64_t last_frame_ns_ = 0;

  mutable std::mutex mutex_;
  Spill samples_;
  std::vector<Sum> sums_;
  Sum total_;
  Spill events_;
  Event last_event_;
  PsnOrder order_;  // Only the pass uses it
  std::array<PausedTime, hw::kDirections> paused_;
  LinkRates rates_;
  Json triggers_ = Json::array();
  Json markers_ = Json::array();
  fabric::LidNames names_;  // Only the pass uses it
  Json names_by_lid_ = Json::object();
  Scan scan_;
};

}  // namespace ibscope::analysis
