#include <utility>

#include "model/event_source.hpp"

namespace ibscope::sim {
namespace {

class WithPins final : public EventSource {
 public:
  WithPins(std::unique_ptr<EventSource> link, PinChanges pins, bool stop_waits)
      : link_(std::move(link)), pins_(in_order(std::move(pins))), stop_waits_(stop_waits) {}

  [[nodiscard]] std::uint64_t start_ns() const override { return link_->start_ns(); }

  bool next(Record& record) override {
    if (!has_event_) has_event_ = link_->next(event_);
    const bool is_waiting_stop = has_event_ && event_.kind == Kind::kEnd && stop_waits_;
    while (next_pin_ < pins_.size()) {
      const PinChange& pin = pins_[next_pin_];
      // On a tie, the link's event comes first.
      if (has_event_ && pin.time_ns >= event_.time_ns - start_ns()) {
        if (!is_waiting_stop) break;
        event_.time_ns = start_ns() + pin.time_ns;
      }
      ++next_pin_;
      if (pin.kind == Kind::kInput && std::exchange(ext_, pin.ext) == pin.ext) continue;
      record = {.kind = pin.kind, .time_ns = start_ns() + pin.time_ns, .ext = ext_};
      return true;
    }
    record = event_;
    record.ext = ext_;
    return std::exchange(has_event_, false);
  }

 private:
  std::unique_ptr<EventSource> link_;
  PinChanges pins_;
  bool stop_waits_;
  std::size_t next_pin_ = 0;
  std::uint8_t ext_ = 0;
  Record event_;  // The link's next one, if `has_event_`
  bool has_event_ = false;
};

}  // namespace

EventSourceFactory with_pins(EventSourceFactory open, const PinChanges& pins, bool stop_waits) {
  if (pins.empty()) return open;
  return [open = std::move(open), pins, stop_waits] {
    return std::make_unique<WithPins>(open(), pins, stop_waits);
  };
}

}  // namespace ibscope::sim
