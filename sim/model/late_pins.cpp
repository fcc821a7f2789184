#include <algorithm>
#include <utility>

#include "model/event_source.hpp"

namespace ibscope::sim {
namespace {

class LatePins final : public EventSource {
 public:
  LatePins(std::unique_ptr<EventSource> link, PinChanges pins)
      : link_(std::move(link)), pins_(in_order(std::move(pins))) {}

  [[nodiscard]] std::uint64_t start_ns() const override { return link_->start_ns(); }

  bool next(Record& record) override {
    if (!end_) {
      if (!link_->next(record)) return false;
      if (record.kind != Kind::kEnd) return true;
      end_ = record;
      // The link has given the changes that come before its end.
      const std::uint64_t link_ns = record.time_ns - start_ns();
      next_pin_ = std::ranges::lower_bound(pins_, link_ns, {}, &PinChange::time_ns) - pins_.begin();
    }
    while (next_pin_ < pins_.size()) {
      const PinChange& pin = pins_[next_pin_++];
      end_->time_ns = start_ns() + pin.time_ns;
      if (pin.kind == Kind::kInput && std::exchange(end_->ext, pin.ext) == pin.ext) continue;
      record = {.kind = pin.kind, .time_ns = end_->time_ns, .ext = end_->ext};
      return true;
    }
    record = *end_;
    return true;
  }

 private:
  std::unique_ptr<EventSource> link_;
  PinChanges pins_;
  std::size_t next_pin_ = 0;
  std::optional<Record> end_;
};

}  // namespace

EventSourceFactory end_after_pins(EventSourceFactory open, const PinChanges& pins) {
  return [open = std::move(open), pins] { return std::make_unique<LatePins>(open(), pins); };
}

}  // namespace ibscope::sim
