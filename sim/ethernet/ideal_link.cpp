// The model's link. It gives each frame the time and the errors that a perfect receiver would.
#include <algorithm>
#include <cmath>
#include <utility>

#include "ethernet/link.hpp"
#include "ibscope/protocol/front_end.hpp"

namespace ibscope::ethernet {
namespace {

// From arming to the first frame, and from the last frame to the stop.
constexpr std::uint64_t kPauseNs = 100;

Record record_of(const sim::Packet& frame) {
  const bool is_too_long = frame.bytes.size() > hw::kMaxPacketBytes;
  Record record{.dir = frame.dir, .protocol = hw::Protocol::kEthernet};
  record.bytes = Bytes(frame.bytes).first(is_too_long ? hw::kMaxPacketBytes : frame.bytes.size());
  record.original_length = static_cast<std::uint32_t>(record.bytes.size());
  record.errors = protocol::front_end(record.protocol).check_carried(record);
  if (is_too_long || frame.bytes.size() < kShortestFrame)
    record.errors |= error_bit(hw::Error::kLength);
  if (frame.marked_bad && !is_too_long) record.errors |= error_bit(hw::Error::kVcrc);
  if (frame.captured_bytes != 0 && frame.captured_bytes < record.bytes.size()) {
    record.bytes = record.bytes.first(frame.captured_bytes);
    record.errors &= static_cast<std::uint8_t>(~error_bit(hw::Error::kIcrc));
  }
  return record;
}

class IdealLink final : public sim::EventSource {
 public:
  IdealLink(double gbps, sim::Timing timing, std::unique_ptr<sim::PacketSource> source,
            ReplayLog& log)
      : gbps_(gbps),
        keeps_times_(timing == sim::Timing::kKeep),
        source_(std::move(source)),
        log_(log),
        frame_(source_->next()) {
    log = {};
    // A capture that starts in 1970 leaves no time for the pause.
    now_ns_ = frame_ != nullptr ? frame_->time_ns : 0;
    start_ns_ = now_ns_ - std::min(now_ns_, kPauseNs);
  }

  [[nodiscard]] std::uint64_t start_ns() const override { return start_ns_; }

  bool next(Record& record) override {
    if (states_given_ < hw::kDirections) {
      record = link_state(states_given_++);
      return true;
    }
    if (std::exchange(has_begun_, true) && frame_ != nullptr) frame_ = source_->next();
    if (frame_ == nullptr) {
      record = {.kind = Kind::kEnd,
                .time_ns = std::max({now_ns_, free_[0].ns, free_[1].ns}) + kPauseNs};
      return true;
    }
    record = record_of(*frame_);
    record.time_ns = occupy(*frame_);
    return true;
  }

 private:
  struct Moment {
    std::uint64_t ns = 0;
    double fraction = 0;
  };

  [[nodiscard]] Record link_state(std::uint8_t dir) const {
    const bool is_mac = gbps_ == kMacGbps;
    const Speed speed = Speed::of(is_mac ? gbps_ / kLanes : gbps_).value_or(Speed{});
    return {.kind = Kind::kLinkState,
            .dir = dir,
            .time_ns = start_ns_,
            .link_state = {true, is_mac || speed.lanes() == kLanes,
                           static_cast<hw::Rate>(speed.number)},
            .protocol = hw::Protocol::kEthernet};
  }

  // Gives the frame's time. Direction 0 wins a tie, so it must be later to come after direction 1.
  std::uint64_t occupy(const sim::Packet& frame) {
    Moment& free = free_[frame.dir];
    now_ns_ = std::max(
        {now_ns_ + (frame.dir < last_dir_ ? 1 : 0), free.ns, keeps_times_ ? frame.time_ns : 0});
    last_dir_ = frame.dir;
    if (keeps_times_) log_.note_delay(frame, now_ns_);
    const double length_ns = (now_ns_ == free.ns ? free.fraction : 0) +
                             8 * static_cast<double>(frame.bytes.size() + kFramingBytes) / gbps_;
    free = {now_ns_ + static_cast<std::uint64_t>(length_ns), length_ns - std::floor(length_ns)};
    return now_ns_;
  }

  double gbps_;
  bool keeps_times_;
  std::unique_ptr<sim::PacketSource> source_;
  ReplayLog& log_;
  const sim::Packet* frame_;
  bool has_begun_ = false;
  std::uint8_t states_given_ = 0;
  std::uint8_t last_dir_ = 0;
  std::uint64_t start_ns_ = 0;
  std::uint64_t now_ns_ = 0;
  std::array<Moment, hw::kDirections> free_{};
};

}  // namespace

sim::EventSourceFactory ideal_link(double gbps, const sim::LinkOptions& options,
                                   sim::PacketSourceFactory open, ReplayLog& log) {
  sim::require_ideal(options);
  return [gbps, timing = options.timing, open = std::move(open), &log] {
    return std::make_unique<IdealLink>(gbps, timing, open(), log);
  };
}

}  // namespace ibscope::ethernet
