#include "ualink/cycle_stream.hpp"

namespace ibscope::sim {

class CycleReceiver::Source final : public CycleSource {
 public:
  explicit Source(CycleReceiver& receiver) : receiver_(receiver) {
    const Cycle* const first = receiver_.next();
    receiver_.from_reset_ = first != nullptr && first->number == 0;
    if (first != nullptr) start_ns_ = first->time_ns;
  }

  [[nodiscard]] std::uint64_t start_ns() const override { return start_ns_; }
  const Cycle* next() override { return receiver_.next(); }

 private:
  CycleReceiver& receiver_;
  std::uint64_t start_ns_ = 0;
};

std::unique_ptr<CycleSource> CycleReceiver::cycles() {
  source_.send(MessageType::kReady);
  is_streaming_ = true;
  return std::make_unique<Source>(*this);
}

const Cycle* CycleReceiver::next() {
  const std::optional<ChannelMessage> message = is_streaming_ ? source_.receive() : std::nullopt;
  if (message && message->type == MessageType::kCycle) {
    copy_bytes(message->body, &cycle_);
    return &cycle_;
  }
  if (message) report_.assign(message->body.begin(), message->body.end());
  is_streaming_ = false;
  return nullptr;
}

std::string CycleReceiver::report() {
  if (is_streaming_) source_.send(MessageType::kStop);
  while (next() != nullptr) {
  }
  return report_;
}

}  // namespace ibscope::sim
