#include "feed/rtl.hpp"

#include <Vfeed_front_end.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

#include "bench/front_end_model.hpp"
#include "bench/stepped_replay.hpp"
#include "feed/fed_event.hpp"
#include "ibscope/protocol/front_end.hpp"

namespace ibscope::sim {
namespace {

// Each sample is a beat for each direction that has one. To keep both busy, events are read ahead
// into a queue for each. The engine's merge puts them back in order, because it waits for a
// direction that says that it has more.
//
// The engine's clock is at the later of the two events that are being sent. So when the engine
// stamps an event of its own, such as a stop, all earlier ones are in the queues.
class PacketFeed final : public SteppedReplay {
 public:
  PacketFeed(const Fixture& fixture, Vfeed_front_end& rtl, hw::Protocol protocol,
             EventSourceFactory open)
      : SteppedReplay(fixture),
        rtl_(rtl),
        open_(std::move(open)),
        padding_(protocol::front_end(protocol).is_padded ? hw::kPadBytes : 0) {
    rtl_.protocol_i = static_cast<CData>(protocol);
    rtl_.padded_i = padding_ != 0;
    rtl_.valid_i = rtl_.last_i = rtl_.preview_i = rtl_.waiting_i = 0;
    std::ranges::fill(rtl_.link_state_i, 0);
  }

 private:
  static constexpr std::uint32_t kBeatBytes = sizeof(std::declval<Vfeed_front_end>().data_i[0]);
  // The engine's buffer lets one direction get no further ahead of the other.
  static constexpr std::size_t kMostQueuedBytes = 64 << 10;

  struct Direction {
    std::deque<FedEvent> queue;
    std::uint32_t index = 0;  // Of the next beat of the first
  };

  std::uint64_t rewind() override {
    directions_ = {};
    queued_bytes_ = 0;
    rtl_.waiting_i = 0;
    has_unread_ = false;
    source_ = open_();
    start_ns_ = source_->start_ns();
    has_unread_ = source_->next(unread_);
    return start_ns_;
  }

  [[nodiscard]] std::optional<std::uint64_t> next_time_ns() const override {
    if (queued_bytes_ != 0) return start_ns_ + latest_head_ns();
    return has_unread_ ? std::optional(unread_.time_ns) : std::nullopt;
  }

  void show_next() override {
    // The end is a sample of its own, which takes the clock to its time.
    if (queued_bytes_ == 0 && unread_.kind == Kind::kEnd) has_unread_ = false;
    read_ahead();
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
      const std::deque<FedEvent>& queue = directions_[dir].queue;
      if (!queue.empty() && queue.front().time_ns <= engine_ns() && (rtl_.ready_o >> dir & 1) != 0)
        show_beat(dir);
    }
    read_ahead();
    rtl_.waiting_i =
        (directions_[0].queue.empty() ? 0 : 1) | (directions_[1].queue.empty() ? 0 : 2);
  }

  void show_nothing() override { rtl_.valid_i = rtl_.last_i = rtl_.preview_i = 0; }
  [[nodiscard]] bool front_end_keeps_order() const override { return true; }

  [[nodiscard]] std::uint64_t latest_head_ns() const {
    std::uint64_t latest_ns = 0;
    for (const Direction& one : directions_)
      latest_ns = one.queue.empty() ? latest_ns : std::max(latest_ns, one.queue.front().time_ns);
    return latest_ns;
  }

  static std::size_t room_for(const FedEvent& event) { return kBeatBytes + event.bytes.size(); }

  // Events after the next change of the panel wait, since the engine must be idle for that.
  void read_ahead() {
    while (has_unread_ && unread_.kind != Kind::kEnd) {
      const std::uint64_t time_ns = unread_.time_ns - start_ns_;
      const bool one_is_empty = directions_[0].queue.empty() || directions_[1].queue.empty();
      const bool is_wanted = one_is_empty && queued_bytes_ < kMostQueuedBytes;
      if (time_ns > next_change_ns() || (!is_wanted && time_ns > latest_head_ns())) return;
      queued_bytes_ +=
          room_for(directions_[unread_.dir].queue.emplace_back(unread_, start_ns_, padding_));
      // If the source throws, the event must not be read twice.
      has_unread_ = false;
      has_unread_ = source_->next(unread_);
    }
  }

  void show_event(std::size_t dir, const FedEvent& event) {
    rtl_.kind_i[dir] = static_cast<CData>(event.kind);
    rtl_.errors_i[dir] = event.errors;
    rtl_.time_ns_i[dir] = event.time_ns;
    rtl_.has_header_i[dir] = event.has_header;
    std::ranges::copy(event.header_words, std::begin(rtl_.header_word_i[dir]));
    if (event.kind == Kind::kLinkState)
      rtl_.link_state_i[dir] = load_little<std::uint32_t>(event.bytes.data());
  }

  // If the padding pushes a packet's end into a further beat, its last bytes come twice: first as a
  // preview for the matcher.
  void show_beat(std::size_t dir) {
    Direction& direction = directions_[dir];
    const FedEvent& event = direction.queue.front();
    if (direction.index == 0) show_event(dir, event);
    const auto size = static_cast<std::uint32_t>(event.bytes.size());
    const std::uint32_t begin = direction.index * kBeatBytes;
    const bool is_last = begin + kBeatBytes > padding_ + size;
    const auto seen_before = [begin](std::uint32_t end) {
      return static_cast<CData>(std::min(end - std::min(end, begin), kBeatBytes));
    };

    const auto bit = static_cast<CData>(1 << dir);
    rtl_.valid_i |= bit;
    if (is_last) rtl_.last_i |= bit;
    if (!is_last && begin + kBeatBytes > size) rtl_.preview_i |= bit;
    rtl_.index_i[dir] = static_cast<CData>(direction.index);
    rtl_.length_i[dir] = static_cast<SData>(is_last ? size : begin + kBeatBytes);
    rtl_.packet_bytes_i[dir] = seen_before(padding_ + size);
    rtl_.payload_bytes_i[dir] = seen_before(std::min(padding_ + size, event.payload_end));
    if (begin + kBeatBytes <= size) {
      std::memcpy(rtl_.data_i[dir].data(), &event.bytes[begin], kBeatBytes);
    } else {
      rtl_.data_i[dir] = {};
      copy_bytes(Bytes(event.bytes).last(size % kBeatBytes), rtl_.data_i[dir].data());
    }

    direction.index = is_last ? 0 : direction.index + 1;
    if (!is_last) return;
    queued_bytes_ -= room_for(event);
    direction.queue.pop_front();
  }

  Vfeed_front_end& rtl_;
  EventSourceFactory open_;
  const std::uint32_t padding_;
  std::unique_ptr<EventSource> source_;
  std::uint64_t start_ns_ = 0;
  Record unread_;  // The source's next event, if `has_unread_`
  bool has_unread_ = false;
  std::array<Direction, hw::kDirections> directions_;
  std::size_t queued_bytes_ = 0;
};

}  // namespace

FrontEndRtl packet_feed(hw::Protocol protocol, const EventSourceFactory& open) {
  return verilated<Vfeed_front_end, PacketFeed>(protocol, open);
}

}  // namespace ibscope::sim
