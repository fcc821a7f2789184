#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "ibscope/device/registers.hpp"
#include "ibscope/device/ring_reader.hpp"
#include "ibscope/error.hpp"

namespace ibscope::device {
namespace {

using hw::RunState;
using hw::StopReason;

constexpr std::uint64_t kSmallestRing = 64 << 10;
constexpr std::uint64_t kMostBytesPerInterrupt = 256 << 10;
constexpr std::uint32_t kDataDelayCycles = 10'000;
constexpr int kMostWaitsToCancel = 10'000;

// A BusEngine, driven through its registers.
class EngineDevice final : public Device {
 public:
  EngineDevice(std::shared_ptr<Transport> transport, std::string name)
      : transport_(std::move(transport)),
        link_(*transport_, hw::link::kType, hw::link::kVersion),
        recorder_(*transport_, hw::recorder::kType, hw::recorder::kVersion),
        dma_(*transport_, hw::dma::kType, hw::dma::kVersion),
        match_(*transport_, hw::match::kType, hw::match::kVersion),
        sequencer_(*transport_, hw::sequencer::kType, hw::sequencer::kVersion),
        info_{std::move(name), read_capacity()} {}

  [[nodiscard]] const Info& info() const override { return info_; }

  void configure(const Settings& settings) override {
    validate(settings);
    const trigger::Image image = trigger::compile(program_of(settings), info_.capacity);
    cancel();
    ring_ = {};
    window_ = Window(settings);
    segments_ = settings.segments;

    for (const trigger::RegisterWrite& write : image.writes) {
      (write.block_type == hw::match::kType ? match_ : sequencer_).write(write.where, write.value);
    }
    recorder_.write(hw::recorder::kOptions,
                    hw::RecorderOptions{settings.mode, settings.codes}.pack());
    recorder_.write(hw::recorder::kSegments, settings.segments);
    recorder_.write(hw::recorder::kWindowBytes, window_.size);
    recorder_.write(hw::recorder::kPostTriggerBytes, window_.size - window_.before_trigger);
    recorder_.write(hw::recorder::kPacketLimit, settings.packet_limit);
    recorder_.write(hw::recorder::kDurationNs, settings.duration_ns);
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
      link_.write(hw::link::kLanes[dir], settings.lanes[dir].pack());
    }

    const std::uint64_t size = std::max(window_.size + hw::kRingSlackBytes, kSmallestRing);
    const Ring ring =
        transport_->allocate_ring(round_up<std::uint64_t>(size, hw::kPageBytes), segments_);
    dma_.write(hw::dma::kSegmentStride, ring.segment_stride);
    dma_.write(hw::dma::kFirstDescriptor, ring.first_descriptor);
    dma_.write(hw::dma::kDataBytes, std::min(size / 4, kMostBytesPerInterrupt));
    dma_.write(hw::dma::kDataCycles, kDataDelayCycles);
    dma_.write(hw::dma::kEnable, hw::Interrupts{!window_.overwrites, true, true}.pack());
    ring_ = ring.memory;
  }

  void arm() override {
    if (ring_.empty()) configure({});
    cancel();
    dma_.write(hw::dma::kLimit,
               window_.overwrites ? std::numeric_limits<std::uint64_t>::max() : ring_.size());
    command({.arm = true});
    reader_ = RingReader(ring_, transport_->epoch_ns());
    committed_ = 0;
    unread_.clear();
    stop_time_ns_.reset();
    reading_ = true;
    idle_ = false;
  }

  Read read(Record& record) override {
    if (!reading_) return Read::kEnd;
    if (!reader_.next(committed_, record)) {
      if (idle_) fail_without_end();
      poll();
      if (!reader_.next(committed_, record)) return Read::kNothingYet;
    }
    if (record.kind != Kind::kEnd) return Read::kRecord;
    stop_time_ns_ = record.time_ns;
    reading_ = next_segment();
    if (!reading_) wait_until_idle();
    return segments_ > 1 ? Read::kRecord : Read::kEnd;
  }

  void press_button() override { command({.button = true}); }
  void stop() override { command({.stop = true}); }

  Status status() override {
    const hw::RecorderStatus run = run_status();
    Status status{.state = run.state,
                  .stop_reason = run.stop_reason,
                  .start_time_ns = reader_.wall_time(0),
                  .elapsed_ns = recorder_.read(hw::recorder::kTimeNs),
                  .stop_time_ns = reading_ ? std::nullopt : stop_time_ns_,
                  .triggers = recorder_.read32(hw::recorder::kTriggers),
                  .sequencer_state = sequencer_.read32(hw::sequencer::kState),
                  .recorded = recorder_.read(hw::recorder::kRecorded),
                  .dropped = recorder_.read(hw::recorder::kDropped),
                  .lost = recorder_.read(hw::recorder::kLost),
                  .written_bytes = dma_.read(hw::dma::kCommitted)};
    for (std::size_t i = 0; i < status.counters.size(); ++i) {
      status.counters[i] = sequencer_.read32(hw::sequencer::kCounter[i]);
    }
    if (run.triggered) {
      status.trigger_time_ns = reader_.wall_time(recorder_.read(hw::recorder::kTriggerTimeNs));
    }
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
      status.directions[dir] = {hw::LinkState::unpack(link_.read32(hw::link::kState[dir])),
                                recorder_.read(hw::recorder::kDataPackets[dir]),
                                recorder_.read(hw::recorder::kLinkPackets[dir]),
                                recorder_.read(hw::recorder::kBytes[dir]),
                                recorder_.read(hw::recorder::kErrors[dir])};
    }
    return status;
  }

 private:
  struct Segment {
    RingReader reader;
    std::uint64_t end;
  };

  [[nodiscard]] trigger::Capacity read_capacity() const {
    const trigger::Capacity most;
    return {std::min(match_.read32(hw::match::kComparators), most.comparators),
            std::min(match_.read32(hw::match::kGates), most.gates),
            std::min(match_.read32(hw::match::kTerms), most.terms),
            std::min(match_.read32(hw::match::kEvents), most.events),
            std::min(sequencer_.read32(hw::sequencer::kStates), most.states),
            std::min(sequencer_.read32(hw::sequencer::kCounters), most.counters),
            std::min(sequencer_.read32(hw::sequencer::kTimers), most.timers),
            std::min(sequencer_.read32(hw::sequencer::kValues), most.values)};
  }

  void command(hw::RecorderCommand bits) const {
    recorder_.write(hw::recorder::kCommand, bits.pack());
  }

  [[nodiscard]] hw::RecorderStatus run_status() const {
    const std::uint32_t bits = recorder_.read32(hw::recorder::kStatus);
    if (bits == std::numeric_limits<std::uint32_t>::max()) throw IoError("the device is gone");
    return hw::RecorderStatus::unpack(bits);
  }

  void wait_for_interrupt() const {
    transport_->wait();
    dma_.write(hw::dma::kPending, hw::Interrupts{true, true, true}.pack());
  }

  void wait_until_idle() const {
    for (int waits = 0; run_status().state != RunState::kIdle; ++waits) {
      if (waits == kMostWaitsToCancel)
        throw IoError("the device does not finish its bus transfers");
      wait_for_interrupt();
    }
  }

  void cancel() {
    reading_ = false;
    command({.cancel = true});
    wait_until_idle();
  }

  void poll() {
    if (!window_.overwrites) dma_.write(hw::dma::kLimit, reader_.position() + ring_.size());
    // The last interrupt may have been acknowledged together with an earlier one.
    if (run_status().state != RunState::kIdle) wait_for_interrupt();
    const hw::RecorderStatus run = run_status();
    idle_ = run.state == RunState::kIdle;
    if (!window_.overwrites) {
      committed_ = dma_.read(hw::dma::kCommitted);
    } else if (idle_ && run.stop_reason < StopReason::kAborted) {
      find_segments();
      next_segment();
    }
  }

  // Each segment's end record says where the one before it starts.
  void find_segments() {
    const std::uint32_t last = recorder_.read32(hw::recorder::kSegment);
    if (last >= segments_) throw IoError("the device is faulty: it recorded too many segments");
    const std::size_t size = ring_.size() / segments_;
    std::uint64_t end = dma_.read(hw::dma::kCommitted);
    std::uint64_t start = recorder_.read(hw::recorder::kSegmentStart);
    for (std::uint32_t number = last + 1; number-- > 0;) {
      RingReader reader(ring_.subspan(number * size, size), transport_->epoch_ns(), start);
      const hw::SegmentEnd closing = reader.seek_window(end, window_.size, window_.before_trigger);
      // A window without a trigger is kept only if there is no other.
      if (closing.trigger_position != UINT64_MAX || number == 0)
        unread_.push_back({std::move(reader), end});
      end = std::exchange(start, closing.previous_start);
    }
  }

  bool next_segment() {
    if (unread_.empty()) return false;
    reader_ = std::move(unread_.back().reader);
    committed_ = unread_.back().end;
    unread_.pop_back();
    return true;
  }

  [[noreturn]] void fail_without_end() {
    reading_ = false;
    const StopReason reason = run_status().stop_reason;
    throw IoError(reason == StopReason::kBusError
                      ? "the bus refused a transfer, and recording stopped"
                      : fmt::format("recording ended without its last record ({})", name(reason)));
  }

  std::shared_ptr<Transport> transport_;
  Block link_;
  Block recorder_;
  Block dma_;
  Block match_;
  Block sequencer_;
  Info info_;

  Bytes ring_;
  Window window_{Settings{}};
  std::uint32_t segments_ = 1;

  RingReader reader_;
  std::uint64_t committed_ = 0;
  std::vector<Segment> unread_;  // The newest first
  std::optional<std::uint64_t> stop_time_ns_;
  bool reading_ = false;
  bool idle_ = true;
};

}  // namespace

std::unique_ptr<Device> open_engine(std::shared_ptr<Transport> transport, std::string name) {
  return std::make_unique<EngineDevice>(std::move(transport), std::move(name));
}

}  // namespace ibscope::device
