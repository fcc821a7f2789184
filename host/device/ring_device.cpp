#include <algorithm>
#include <utility>
#include <vector>

#include "engine.hpp"
#include "ibscope/device/ring_reader.hpp"
#include "ibscope/error.hpp"

namespace ibscope::device {
namespace {

// The compiler cannot use more than the default image has, whatever a device claims.
trigger::Capacity usable(const trigger::Capacity& claimed) {
  const trigger::Capacity most;
  return {std::min(claimed.comparators, most.comparators),
          std::min(claimed.gates, most.gates),
          std::min(claimed.terms, most.terms),
          std::min(claimed.events, most.events),
          std::min(claimed.states, most.states),
          std::min(claimed.counters, most.counters),
          std::min(claimed.timers, most.timers),
          std::min(claimed.values, most.values)};
}

class RingDevice final : public Device {
 public:
  RingDevice(std::unique_ptr<Engine> engine, std::string name)
      : engine_(std::move(engine)), info_{std::move(name), usable(engine_->capacity())} {}

  [[nodiscard]] const Info& info() const override { return info_; }

  void configure(const Settings& settings) override {
    validate(settings);
    const trigger::Image image = trigger::compile(program_of(settings), info_.capacity);
    stop_reading();
    ring_ = {};
    settings_ = settings;
    ring_ = engine_->configure(settings, image);
  }

  void arm() override {
    if (ring_.empty()) configure(Settings(settings_));
    stop_reading();
    epoch_ns_ = engine_->arm();
    reader_ = RingReader(ring_, epoch_ns_);
    visible_ = 0;
    progress_ = {};
    stop_time_ns_.reset();
    reading_ = true;
  }

  Read read(Record& record) override {
    if (!reading_) return Read::kEnd;
    if (!reader_.next(visible_, record) && !wait_for(record)) return Read::kNothingYet;
    return record.kind != Kind::kEnd ? Read::kRecord : end_segment(record);
  }

  void press_button() override { engine_->press_button(); }
  void stop() override { engine_->stop(); }

  Status status() override {
    Status status = engine_->status();
    status.start_time_ns = reader_.wall_time(0);
    if (status.trigger_time_ns) status.trigger_time_ns = reader_.wall_time(*status.trigger_time_ns);
    if (!reading_) status.stop_time_ns = stop_time_ns_;
    return status;
  }

 private:
  struct Segment {
    RingReader reader;
    std::uint64_t end;
  };

  void stop_reading() {
    reading_ = false;
    unread_.clear();
  }

  [[gnu::noinline]] bool wait_for(Record& record) {
    // A failure ends the run, so that a caller who reads on does not wait for ever.
    reading_ = false;
    const bool overwrites = Window(settings_).overwrites;
    if (progress_.finished && (overwrites || visible_ == progress_.committed))
      throw IoError("the device is faulty: recording ended without its last record");
    progress_ = engine_->wait(reader_.position(), visible_);
    if (!overwrites) {
      // Half a ring at a time, so that a reader that is behind frees room as it goes.
      visible_ = std::min(progress_.committed, reader_.position() + ring_.size() / 2);
    } else if (progress_.finished) {
      find_segments();
      next_segment();
    }
    reading_ = true;
    return reader_.next(visible_, record);
  }

  [[gnu::noinline]] Read end_segment(const Record& end) {
    stop_time_ns_ = end.time_ns;
    reading_ = next_segment();
    if (!reading_ && !progress_.finished) engine_->wait_until_idle();
    return settings_.segments > 1 ? Read::kRecord : Read::kEnd;
  }

  // Each segment's end record says where the one before it starts.
  void find_segments() {
    if (progress_.last_segment >= settings_.segments)
      throw IoError("the device is faulty: it recorded too many segments");
    const Window window(settings_);
    const std::size_t size = ring_.size() / settings_.segments;
    std::uint64_t end = progress_.committed;
    std::uint64_t start = progress_.last_segment_start;
    for (std::uint32_t number = progress_.last_segment + 1; number-- > 0;) {
      RingReader reader(ring_.subspan(number * size, size), epoch_ns_, start);
      const hw::SegmentEnd closing = reader.seek_window(end, window.size, window.before_trigger);
      // A window without a trigger is kept only if there is no other.
      if (closing.trigger_position != UINT64_MAX || number == 0)
        unread_.push_back({std::move(reader), end});
      end = std::exchange(start, closing.previous_start);
    }
  }

  bool next_segment() {
    if (unread_.empty()) return false;
    reader_ = std::move(unread_.back().reader);
    visible_ = unread_.back().end;
    unread_.pop_back();
    return true;
  }

  std::unique_ptr<Engine> engine_;
  Info info_;
  Settings settings_;
  Bytes ring_;

  std::int64_t epoch_ns_ = 0;
  RingReader reader_;
  Progress progress_;
  std::uint64_t visible_ = 0;    // How far reader_ may go
  std::vector<Segment> unread_;  // The newest first
  std::optional<std::uint64_t> stop_time_ns_;
  bool reading_ = false;
};

}  // namespace

std::unique_ptr<Device> make_device(std::unique_ptr<Engine> engine, std::string name) {
  return std::make_unique<RingDevice>(std::move(engine), std::move(name));
}

}  // namespace ibscope::device
