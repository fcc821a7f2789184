#include <algorithm>
#include <deque>
#include <new>
#include <utility>

#include "ibscope/error.hpp"
#include "model/event_source.hpp"

namespace ibscope::sim {
namespace {

constexpr std::uint64_t kSkipSymbols = 1 + line::kSkipsPerSet;
constexpr std::uint64_t kSettleSymbols = kSettleWords * kWordSymbols;

// Times count from arming until a record leaves.
class IdealLink final : public EventSource {
 public:
  IdealLink(const LinkOptions& options, std::unique_ptr<PacketSource> source, bool stop_at_end)
      : options_(options),
        symbol_ns_(options.speed.symbol_ns()),
        source_(std::move(source)),
        stop_at_end_(stop_at_end),
        packet_(source_->next()) {
    const hw::LinkState state{true, options.speed.lanes != 1, options.speed.rate};
    add_both({.kind = Kind::kLinkState, .link_state = state}, 0);
    now_ns_ = kSettleSymbols * symbol_ns_;
    for (int set = 0; set < (options.training ? 2 * kTrainingRepeats : 1); ++set) {
      add_both({.kind = !options.training        ? Kind::kSkip
                        : set < kTrainingRepeats ? Kind::kTs1
                                                 : Kind::kTs2},
               now_ns_);
      now_ns_ += line::kTrainingSymbols * symbol_ns_;
    }
    free_ns_.fill(now_ns_);
    next_skip_ns_.fill(now_ns_ + line::kSkipIntervalMin * symbol_ns_);
    // A trace that starts in 1970 leaves no time for training, and comes out that much later.
    const std::uint64_t first_ns = packet_ ? packet_->time_ns : 0;
    start_ns_ = first_ns - std::min(first_ns, now_ns_);
    lateness_ns_ = now_ns_ - std::min(first_ns, now_ns_);
  }

  [[nodiscard]] std::uint64_t start_ns() const override { return start_ns_; }

  bool next(Record& record) override {
    if (std::exchange(packet_sent_, false)) packet_ = source_->next();
    if (waiting_.empty() && packet_) add_skips();
    if (waiting_.empty() && packet_) {
      send_packet(packet_start(), record);
    } else if (!waiting_.empty()) {
      record = waiting_.front();
      waiting_.pop_front();
    } else if (stop_at_end_) {
      record = {.kind = Kind::kEnd, .time_ns = end_time()};
    } else {
      return false;
    }
    record.time_ns += start_ns_;
    return true;
  }

 private:
  void add_both(Record record, std::uint64_t time_ns) {
    record.time_ns = time_ns;
    for (; record.dir < hw::kDirections; ++record.dir) waiting_.push_back(record);
  }

  [[nodiscard]] std::uint64_t end_time() const {
    return std::max(free_ns_[0], free_ns_[1]) + kSettleSymbols * symbol_ns_;
  }

  [[nodiscard]] std::uint64_t packet_start() const {
    // Direction 0 wins a tie, so it must be later to come after direction 1.
    std::uint64_t time_ns =
        std::max(now_ns_ + (packet_->dir < last_dir_ ? 1 : 0), free_ns_[packet_->dir]);
    if (options_.timing == Timing::kKeep && packet_->time_ns > start_ns_) {
      time_ns = std::max(time_ns, packet_->time_ns - start_ns_ + lateness_ns_);
    }
    return time_ns;
  }

  // Adds the earliest skip set that is due before the next packet. As on the bench, a long silence
  // shows only its last.
  void add_skips() {
    const std::uint64_t before_ns = packet_start();
    if (before_ns < next_skip_ns_[0] && before_ns < next_skip_ns_[1]) return;
    std::array<std::uint64_t, hw::kDirections> due{};
    for (std::size_t dir = 0; dir < due.size(); ++dir) {
      due[dir] = std::max({next_skip_ns_[dir], free_ns_[dir], now_ns_ + (dir < last_dir_ ? 1 : 0)});
      if (options_.skip_idle)
        due[dir] = std::max(due[dir], before_ns - kSettleSymbols * symbol_ns_);
    }
    const std::uint8_t dir = due[1] < due[0] ? 1 : 0;
    if (due[dir] > before_ns || (due[dir] == before_ns && dir > packet_->dir)) return;
    waiting_.push_back({.kind = Kind::kSkip, .dir = dir, .time_ns = due[dir]});
    occupy(dir, due[dir], kSkipSymbols);
    next_skip_ns_[dir] = due[dir] + line::kSkipIntervalMin * symbol_ns_;
  }

  void occupy(std::uint8_t dir, std::uint64_t time_ns, std::uint64_t symbols) {
    now_ns_ = time_ns;
    last_dir_ = dir;
    free_ns_[dir] = time_ns + symbols * symbol_ns_;
  }

  void send_packet(std::uint64_t time_ns, Record& record) {
    occupy(packet_->dir, time_ns, options_.speed.symbols_for(packet_->bytes.size()));
    if (packet_->bytes.size() > line::kLongestPacket) {
      packet_->bytes.resize(line::kLongestPacket);
      packet_->marked_bad = false;
    }
    new (&record) Record(to_record(*packet_));  // In place: a copy would cost a fifth of the time
    record.time_ns = time_ns;
    packet_sent_ = true;
  }

  LinkOptions options_;
  std::uint64_t symbol_ns_;
  std::unique_ptr<PacketSource> source_;
  bool stop_at_end_;
  Packet* packet_;
  bool packet_sent_ = false;
  std::deque<Record> waiting_;
  std::uint8_t last_dir_ = 0;
  std::uint64_t start_ns_ = 0;
  std::uint64_t lateness_ns_ = 0;
  std::uint64_t now_ns_ = 0;
  std::array<std::uint64_t, hw::kDirections> free_ns_{};
  std::array<std::uint64_t, hw::kDirections> next_skip_ns_{};
};

}  // namespace

void require_ideal(const LinkOptions& options) {
  if (options.timing == Timing::kFlood || options.bit_error_rate > 0)
    throw InputError("the model has no lanes: flood timing and bit errors need the sim device");
}

EventSourceFactory ideal_link(const LinkOptions& options, PacketSourceFactory open,
                              bool stop_at_end) {
  require_ideal(options);
  return [options, open = std::move(open), stop_at_end] {
    return std::make_unique<IdealLink>(options, open(), stop_at_end);
  };
}

}  // namespace ibscope::sim
