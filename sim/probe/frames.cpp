#include "probe/frames.hpp"

#include <algorithm>
#include <utility>

#include "ibscope/protocol/front_end.hpp"

namespace ibscope::probe {
namespace {

// A carried protocol's checker can find a bad length too, so that alone does not tell.
Ending ending_of(const sim::Packet& packet) {
  for (const Ending ending : {Ending::kUnknown, Ending::kBroken, Ending::kTooLong}) {
    if ((packet.errors & errors_of(ending)) != 0 &&
        (ending != Ending::kTooLong || packet.bytes.size() == hw::kMaxPacketBytes))
      return ending;
  }
  return Ending::kWhole;
}

class RecordedFrames final : public FrameSource {
 public:
  explicit RecordedFrames(std::unique_ptr<sim::PacketSource> packets)
      : packets_(std::move(packets)),
        first_(packets_->next()),
        start_ns_(first_ != nullptr ? first_->time_ns : 0) {}

  [[nodiscard]] std::uint64_t start_ns() const override { return start_ns_; }

  const Frame* next() override {
    sim::Packet* const packet =
        first_ != nullptr ? std::exchange(first_, nullptr) : packets_->next();
    if (packet == nullptr) return nullptr;
    frame_ = {std::max(packet->time_ns, frame_.time_ns), packet->dir, packet->is_carried,
              ending_of(*packet), std::move(packet->bytes)};
    return &frame_;
  }

 private:
  std::unique_ptr<sim::PacketSource> packets_;
  sim::Packet* first_;
  std::uint64_t start_ns_;
  Frame frame_;
};

class IdealFrameTap final : public sim::EventSource {
 public:
  IdealFrameTap(const Description& description, std::unique_ptr<FrameSource> source)
      : carried_(protocol::front_end(description.matched_protocol())),
        source_(std::move(source)),
        now_ns_(source_->start_ns()) {}

  [[nodiscard]] std::uint64_t start_ns() const override { return source_->start_ns(); }

  bool next(Record& record) override {
    const Frame* const frame = source_->next();
    now_ns_ = std::max(now_ns_, frame != nullptr ? frame->time_ns : source_->end_ns());
    if (frame == nullptr) {
      record = {.kind = Kind::kEnd, .time_ns = now_ns_};
    } else if (frame->is_down) {
      record = {.kind = Kind::kLinkState, .time_ns = now_ns_, .protocol = hw::Protocol::kProbe};
    } else if (frame->ending == Ending::kLost) {
      record = {.kind = Kind::kGap, .time_ns = now_ns_, .gap = {.packets = 1}};
    } else {
      record = {.dir = frame->dir,
                .errors = errors_of(frame->ending),
                .time_ns = now_ns_,
                .bytes = frame->bytes,
                .original_length = static_cast<std::uint32_t>(frame->bytes.size()),
                .protocol = frame->is_carried ? carried_.protocol : hw::Protocol::kProbe};
      if (frame->is_carried) record.errors |= carried_.check_carried(record);
    }
    return true;
  }

 private:
  const protocol::FrontEnd& carried_;
  std::unique_ptr<FrameSource> source_;
  std::uint64_t now_ns_;
};

}  // namespace

std::uint8_t errors_of(Ending ending) {
  return ending == Ending::kBroken    ? error_bit(hw::Error::kDelimiter)
         : ending == Ending::kTooLong ? error_bit(hw::Error::kLength)
         : ending == Ending::kUnknown ? error_bit(hw::Error::kCode)
                                      : 0;
}

std::unique_ptr<FrameSource> frames_of(std::unique_ptr<sim::PacketSource> packets) {
  return std::make_unique<RecordedFrames>(std::move(packets));
}

sim::EventSourceFactory ideal_tap(const Description& description, FrameSourceFactory open) {
  return [&description, open = std::move(open)] {
    return std::make_unique<IdealFrameTap>(description, open());
  };
}

}  // namespace ibscope::probe
