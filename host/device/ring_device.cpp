#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trigger/filter_reach.hpp"
#include "trigger_status.hpp"
#include "upload.hpp"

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
          std::min(claimed.values, most.values),
          std::min(claimed.tables, most.tables),
          claimed.keys,
          std::min(claimed.windows, most.windows),
          std::min(claimed.pairs, most.pairs),
          std::min(claimed.patterns, most.patterns),
          claimed.protocol};
}

// A number that is too large for the type must not wrap around to a known one.
hw::Protocol known_protocol(std::uint32_t code) {
  return protocol::front_end(static_cast<hw::Protocol>(std::min<std::uint32_t>(code, UINT8_MAX)))
      .protocol;
}

ibscope_ioc_config config_of(const Settings& settings) {
  const Window window(settings);
  return {.flags = (settings.codes ? IBSCOPE_CONFIG_CODES : 0) |
                   (settings.test_pattern ? IBSCOPE_CONFIG_TEST_PATTERN : 0),
          .mode = static_cast<std::uint32_t>(settings.mode),
          .segments = settings.segments,
          .window_bytes = window.size,
          .post_trigger_bytes = window.size - window.before_trigger,
          .packet_limit = settings.packet_limit,
          .duration_ns = settings.duration_ns,
          .lanes = {settings.lanes[0].pack(), settings.lanes[1].pack()}};
}

// Its times count from arming.
Status status_of(const ibscope_ioc_status& raw) {
  const auto run = hw::RecorderStatus::unpack(raw.run_status);
  Status status{.state = run.state,
                .stop_reason = run.stop_reason,
                .elapsed_ns = raw.time_ns,
                .triggers = raw.triggers,
                .sequencer_state = raw.sequencer_state,
                .recorded = raw.recorded,
                .dropped = raw.dropped,
                .lost = raw.lost,
                .written_bytes = raw.written_bytes};
  if (raw.timer_running != 0) status.timeout_due_ns = raw.deadline_ns;
  if (run.triggered) status.trigger_time_ns = raw.trigger_time_ns;
  std::ranges::transform(raw.directions, status.directions.begin(), [](const auto& dir) {
    return DirectionStatus{hw::LinkState::unpack(dir.link_state), dir.data_packets,
                           dir.link_packets, dir.bytes, dir.errors};
  });
  return status;
}

class RingDevice final : public Device {
 public:
  RingDevice(std::unique_ptr<Engine> engine, Info info)
      : engine_(std::move(engine)), info_(std::move(info)) {
    const ibscope_ioc_info image = engine_->info();
    info_.capacity = usable(capacity_of(image));
    info_.protocol = info_.capacity.protocol;
    if (image.pattern_directions <= hw::kDirections)
      info_.pattern_directions = image.pattern_directions;
    read_description();
    const std::uint64_t ring_bytes = engine_->most_ring_bytes();
    info_.most_buffer_bytes = ring_bytes < hw::kSmallestRingBytes
                                  ? 0
                                  : std::min(kLargestBuffer, ring_bytes - hw::kRingSlackBytes);
  }

  [[nodiscard]] const Info& info() const override { return info_; }

  void configure(const Settings& wanted) override {
    const Settings settings = fitted(wanted, info_);
    validate(settings, info_);
    trigger::Program program = program_of(settings);
    image_ = trigger::compile(program, info_.capacity);
    program_ = std::move(program);
    reading_ = false;
    windows_.reset();
    ring_ = {};
    settings_ = settings;
    omitted_ = trigger::omitted_by_dropping(program_);
    ring_ = engine_->configure(config_of(settings), image_);
  }

  void arm() override {
    if (ring_.empty()) configure(Settings(settings_));
    reading_ = false;
    epoch_ns_ = engine_->arm();
    segment_ = {RingReader(ring_, epoch_ns_)};
    progress_ = {};
    windows_.reset();
    if (Window(settings_).overwrites)
      windows_.emplace(*engine_, ring_, settings_, epoch_ns_, segment_);
    stop_time_ns_.reset();
    left_out_after_ = 0;
    aborted_ = false;
    reading_ = true;
  }

  [[gnu::flatten]] Read read(Record& record) override { return next(record, true); }
  [[gnu::flatten]] Read read_at_once(Record& record) override { return next(record, false); }

  [[nodiscard]] Wakeup wakeup() const override {
    Wakeup wakeup = engine_->wakeup();
    const bool has_work =
        windows_ ? windows_->has_work(aborted_) || windows_->run_has_finished()
                 : progress_.finished || (!aborted_ && progress_.committed > segment_.visible);
    if (has_work || segment_.end != 0) {
      wakeup.after.emplace();
    } else if (windows_ && windows_->counts_looks() && !wakeup.after) {
      wakeup.after = std::chrono::milliseconds(100);
    }
    return wakeup;
  }

  [[nodiscard]] Bytes ring() const override { return ring_; }

  void press_button() override { engine_->press_button(); }
  void stop() override { engine_->stop(); }

  std::optional<Diagnosis> diagnose() override { return engine_->diagnose(); }

  void abort_upload() override {
    aborted_ = true;
    stop();
  }

  Status status() override {
    const ibscope_ioc_status raw = engine_->status();
    Status status = status_of(raw);
    status.protocol = info_.protocol;
    add_trigger_status(raw, program_, image_, status);
    const RingReader& reader = segment_.reader;
    status.start_time_ns = reader.wall_time(0);
    if (status.trigger_time_ns) status.trigger_time_ns = reader.wall_time(*status.trigger_time_ns);
    if (!reading_) status.stop_time_ns = stop_time_ns_;
    status.left_out_bytes = left_out_after_ + (windows_ ? windows_->left_out_before : 0);
    if (windows_) {
      status.uploaded_bytes = windows_->uploaded_bytes;
      status.upload_bytes = std::max(windows_->wanted_bytes(), status.uploaded_bytes);
    } else if (!Window(settings_).overwrites) {
      status.uploaded_bytes = segment_.visible - left_out_after_;
      status.upload_bytes =
          std::max(std::min(status.written_bytes, stream_limit()), status.uploaded_bytes);
    }
    return status;
  }

 private:
  Read next(Record& record, bool may_block) {
    if (!reading_) return Read::kEnd;
    if (!segment_.reader.next(segment_.visible, record) && !wait_for(record, may_block))
      return reading_ ? Read::kNothingYet : Read::kEnd;
    record.protocol = record.is_carried ? info_.capacity.protocol : info_.protocol;
    record.description = info_.description;
    record.omitted = omitted_;
    return record.kind != Kind::kEnd ? Read::kRecord : end_segment(record);
  }

  void read_description() {
    const protocol::FrontEnd& front_end = protocol::front_end(info_.protocol);
    const std::string text = front_end.read_description != nullptr ? engine_->description() : "";
    if (text.empty() && !front_end.needs_description) return;
    try {
      if (text.empty()) throw InputError("it does not describe its fields");
      info_.description = &protocol::Description::of(text);
      if (info_.description->protocol != info_.protocol)
        throw InputError("it describes the fields of another protocol");
    } catch (const InputError& error) {
      throw IoError(fmt::format("{}: {}", printable(info_.name), error.what()));
    }
    info_.capacity.protocol = info_.description->matched_protocol();
  }

  [[gnu::noinline]] bool wait_for(Record& record, bool may_block) {
    // A failure ends the run, so that a caller who reads on does not wait for ever.
    reading_ = false;
    if (segment_.end != 0) {
      skip_to_end_record();
    } else if (windows_) {
      windows_->advance(aborted_, may_block);
    } else {
      advance_stream(may_block);
    }
    reading_ = !windows_ || windows_->has_more();
    return segment_.reader.next(segment_.visible, record);
  }

  [[nodiscard]] std::uint64_t stream_limit() const {
    const std::uint64_t bytes = settings_.upload_bytes;
    return bytes == 0 ? UINT64_MAX : bytes - bytes % hw::kGranuleBytes;
  }

  void advance_stream(bool may_block) {
    if (segment_.visible == stream_limit() && !aborted_) abort_upload();
    if (aborted_) return discard_stream(may_block);
    if (progress_.finished && segment_.visible == progress_.committed) fail_without_end();
    const std::uint64_t position = segment_.reader.position();
    progress_ = engine_->wait(position, segment_.visible, may_block);
    // At most half a ring at a time, so that a reader that is behind frees room as it goes.
    const std::uint64_t to = std::min({progress_.committed, position + ring_.size() / 2,
                                       segment_.visible + kUploadStepBytes, stream_limit()});
    segment_.upload(*engine_, segment_.visible, to);
    segment_.visible = to;
  }

  // The engine needs room for what it still holds, and the newest record may be the end record.
  void discard_stream(bool may_block) {
    const std::uint64_t kept = std::min<std::uint64_t>(progress_.committed, hw::kPageBytes);
    progress_ = engine_->wait(std::max(segment_.reader.position(), progress_.committed - kept),
                              progress_.committed, may_block);
    if (progress_.finished) segment_.end = progress_.committed;
  }

  void skip_to_end_record() {
    const std::uint64_t last = segment_.reader.end_record_before(segment_.end);
    if (segment_.visible == segment_.end || segment_.reader.position() > last) fail_without_end();
    left_out_after_ += last - segment_.reader.position();
    segment_.upload(*engine_, last, segment_.end);
    segment_.reader.seek(last);
    segment_.visible = segment_.end;
  }

  [[noreturn]] static void fail_without_end() {
    throw IoError("the device is faulty: recording ended without its last record");
  }

  [[gnu::noinline]] Read end_segment(const Record& end) {
    stop_time_ns_ = end.time_ns;
    segment_.visible = segment_.reader.position();
    segment_.end = 0;
    if (windows_) windows_->next_window();
    if (settings_.segments > 1) return Read::kRecord;
    reading_ = false;
    if (!(windows_ ? windows_->run_has_finished() : progress_.finished)) engine_->wait_until_idle();
    return Read::kEnd;
  }

  std::unique_ptr<Engine> engine_;
  Info info_;
  Settings settings_;
  trigger::Program program_;
  trigger::Image image_;
  Omitted omitted_ = 0;
  Bytes ring_;

  std::int64_t epoch_ns_ = 0;
  Segment segment_;
  Progress progress_;  // Of a stream
  std::optional<WindowUpload> windows_;
  std::optional<std::uint64_t> stop_time_ns_;
  std::uint64_t left_out_after_ = 0;
  bool aborted_ = false;
  bool reading_ = false;
};

}  // namespace

trigger::Capacity capacity_of(const ibscope_ioc_info& info) {
  const auto if_known = [](std::uint32_t count) { return count == UINT32_MAX ? 0 : count; };
  return {info.comparators,
          info.gates,
          info.terms,
          info.events,
          info.states,
          info.counters,
          info.timers,
          info.values,
          if_known(info.tables),
          if_known(info.keys),
          if_known(info.windows),
          if_known(info.pairs),
          if_known(info.patterns),
          known_protocol(info.protocol)};
}

std::unique_ptr<Device> make_device(std::unique_ptr<Engine> engine, Info info) {
  return std::make_unique<RingDevice>(std::move(engine), std::move(info));
}

}  // namespace ibscope::device
