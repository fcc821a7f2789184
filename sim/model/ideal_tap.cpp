#include <algorithm>
#include <utility>

#include "model/event_source.hpp"

namespace ibscope::sim {
namespace {

class IdealTap final : public EventSource {
 public:
  IdealTap(hw::Protocol protocol, std::unique_ptr<PacketSource> source)
      : protocol_(protocol),
        source_(std::move(source)),
        packet_(source_->next()),
        start_ns_(packet_ != nullptr ? packet_->time_ns : 0),
        now_ns_(start_ns_) {}

  [[nodiscard]] std::uint64_t start_ns() const override { return start_ns_; }

  bool next(Record& record) override {
    if (std::exchange(has_begun_, true) && packet_ != nullptr) packet_ = source_->next();
    if (packet_ == nullptr) {
      record = {.kind = Kind::kEnd, .time_ns = now_ns_};
      return true;
    }
    now_ns_ = std::max(now_ns_, packet_->time_ns);
    record = {.kind = packet_->kind, .dir = packet_->dir, .time_ns = now_ns_};
    record.bytes = packet_->bytes;
    record.original_length = static_cast<std::uint32_t>(packet_->bytes.size());
    record.protocol = protocol_;
    return true;
  }

 private:
  hw::Protocol protocol_;
  std::unique_ptr<PacketSource> source_;
  const Packet* packet_;
  std::uint64_t start_ns_;
  std::uint64_t now_ns_;
  bool has_begun_ = false;
};

}  // namespace

EventSourceFactory ideal_tap(hw::Protocol protocol, PacketSourceFactory open) {
  return
      [protocol, open = std::move(open)] { return std::make_unique<IdealTap>(protocol, open()); };
}

}  // namespace ibscope::sim
