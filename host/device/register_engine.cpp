#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "engine.hpp"
#include "ibscope/device/registers.hpp"
#include "ibscope/error.hpp"

namespace ibscope::device {
namespace {

using hw::RunState;
using hw::StopReason;

constexpr std::uint64_t kMostBytesPerInterrupt = 256 << 10;
constexpr std::uint32_t kDataDelayCycles = 10'000;
constexpr int kMostWaitsToCancel = 10'000;

// The versions of blocks that brought these registers.
constexpr std::uint32_t kFirstWithProtocol = 3;
constexpr std::uint32_t kFirstWithLandmarks = 2;
constexpr std::uint32_t kFirstWithDeadline = 3;

// A BusEngine, driven through its registers.
class RegisterEngine final : public Engine {
 public:
  explicit RegisterEngine(std::shared_ptr<Transport> transport)
      : transport_(std::move(transport)),
        identity_(*transport_, hw::identity::kType, 1),
        link_(*transport_, hw::link::kType, hw::link::kOldestVersion),
        recorder_(*transport_, hw::recorder::kType, hw::recorder::kOldestVersion),
        dma_(*transport_, hw::dma::kType, hw::dma::kOldestVersion),
        match_(*transport_, hw::match::kType, hw::match::kOldestVersion),
        sequencer_(*transport_, hw::sequencer::kType, hw::sequencer::kOldestVersion) {}

  [[nodiscard]] trigger::Capacity capacity() const override {
    return {match_.read32(hw::match::kComparators),    match_.read32(hw::match::kGates),
            match_.read32(hw::match::kTerms),          match_.read32(hw::match::kEvents),
            sequencer_.read32(hw::sequencer::kStates), sequencer_.read32(hw::sequencer::kCounters),
            sequencer_.read32(hw::sequencer::kTimers), sequencer_.read32(hw::sequencer::kValues)};
  }

  [[nodiscard]] std::uint32_t protocol() const override {
    return identity_.version() >= kFirstWithProtocol
               ? identity_.read32(hw::identity::kProtocol)
               : static_cast<std::uint32_t>(hw::Protocol::kInfiniband);
  }

  Bytes configure(const Settings& settings, const trigger::Image& image) override {
    cancel();
    const Window window(settings);
    overwrites_ = window.overwrites;
    for (const trigger::RegisterWrite& write : image.writes) {
      (write.block_type == hw::match::kType ? match_ : sequencer_).write(write.where, write.value);
    }
    recorder_.write(hw::recorder::kOptions,
                    hw::RecorderOptions{settings.mode, settings.codes}.pack());
    recorder_.write(hw::recorder::kSegments, settings.segments);
    recorder_.write(hw::recorder::kWindowBytes, window.size);
    recorder_.write(hw::recorder::kPostTriggerBytes, window.size - window.before_trigger);
    recorder_.write(hw::recorder::kPacketLimit, settings.packet_limit);
    recorder_.write(hw::recorder::kDurationNs, settings.duration_ns);
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
      link_.write(hw::link::kLanes[dir], settings.lanes[dir].pack());
    }

    const std::uint64_t size =
        std::max(window.size + hw::kRingSlackBytes, std::uint64_t{hw::kSmallestRingBytes});
    const Ring ring =
        transport_->allocate_ring(round_up<std::uint64_t>(size, hw::kPageBytes), settings.segments);
    dma_.write(hw::dma::kSegmentStride, ring.segment_stride);
    dma_.write(hw::dma::kFirstDescriptor, ring.first_descriptor);
    dma_.write(hw::dma::kDataBytes, std::min(size / 4, kMostBytesPerInterrupt));
    dma_.write(hw::dma::kDataCycles, kDataDelayCycles);
    dma_.write(hw::dma::kEnable, hw::Interrupts{!overwrites_, true, true}.pack());
    ring_bytes_ = ring.memory.size();
    return ring.memory;
  }

  std::int64_t arm() override {
    cancel();
    dma_.write(hw::dma::kLimit, overwrites_ ? UINT64_MAX : ring_bytes_);
    command({.arm = true});
    progress_ = {};
    return transport_->epoch_ns();
  }

  Progress wait(std::uint64_t consumed, std::uint64_t seen) override {
    if (!overwrites_) dma_.write(hw::dma::kLimit, consumed + ring_bytes_);
    // The last interrupt may have been acknowledged together with an earlier one.
    if (progress_.committed <= seen && run_status().state != RunState::kIdle) wait_for_interrupt();
    const hw::RecorderStatus run = run_status();
    const bool idle = run.state == RunState::kIdle;
    const bool broke_off = idle && run.stop_reason >= StopReason::kAborted;
    const bool finished = idle && !broke_off && run.stop_reason != StopReason::kNone;
    if (!overwrites_) {
      follow_stream(consumed, seen);
      progress_.finished = finished;
    } else if (finished) {
      progress_ =
          Progress::at_end(dma_.read(hw::dma::kCommitted), recorder_.read32(hw::recorder::kSegment),
                           recorder_.read(hw::recorder::kSegmentStart));
    } else if ((run.triggered || broke_off) && dma_.version() >= kFirstWithLandmarks) {
      follow_windows(broke_off);
    }
    if (idle && !finished && progress_.committed == seen) {
      throw IoError(run.stop_reason == StopReason::kBusError
                        ? kBusErrorText
                        : fmt::format("recording broke off ({})", name(run.stop_reason)));
    }
    return progress_;
  }

  void upload(std::uint64_t offset, std::uint64_t bytes) override {
    transport_->upload(offset, bytes);
  }

  void wait_until_idle() override {
    for (int waits = 0; run_status().state != RunState::kIdle; ++waits) {
      if (waits == kMostWaitsToCancel)
        throw IoError("the device does not finish its bus transfers");
      wait_for_interrupt();
    }
  }

  void press_button() override { command({.button = true}); }
  void stop() override { command({.stop = true}); }

  Status status() override {
    const hw::RecorderStatus run = run_status();
    Status status{.state = run.state,
                  .stop_reason = run.stop_reason,
                  .elapsed_ns = recorder_.read(hw::recorder::kTimeNs),
                  .triggers = recorder_.read32(hw::recorder::kTriggers),
                  .sequencer_state = sequencer_.read32(hw::sequencer::kState),
                  .recorded = recorder_.read(hw::recorder::kRecorded),
                  .dropped = recorder_.read(hw::recorder::kDropped),
                  .lost = recorder_.read(hw::recorder::kLost),
                  .written_bytes = dma_.read(hw::dma::kCommitted)};
    for (std::size_t i = 0; i < status.counters.size(); ++i) {
      status.counters[i] = sequencer_.read32(hw::sequencer::kCounter[i]);
    }
    if (sequencer_.version() >= kFirstWithDeadline)
      status.timeout_due_ns = unless_all_ones(sequencer_.read(hw::sequencer::kDeadlineNs));
    if (run.triggered) status.trigger_time_ns = recorder_.read(hw::recorder::kTriggerTimeNs);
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
  void follow_stream(std::uint64_t consumed, std::uint64_t seen) {
    progress_.committed = dma_.read(hw::dma::kCommitted);
    if (progress_.committed < seen || progress_.committed - consumed > ring_bytes_)
      throw IoError("the device is faulty: its write position is outside the ring");
  }

  void follow_windows(bool broke_off) {
    Landmarks marks{dma_.read32(hw::dma::kClosedSegments), dma_.read(hw::dma::kClosedStart),
                    dma_.read(hw::dma::kOpenStart),
                    unless_all_ones(dma_.read(hw::dma::kOpenTrigger))};
    if (broke_off) marks.recent_record = dma_.read(hw::dma::kRecentRecord);
    const std::uint64_t committed =
        marks.trigger || broke_off ? dma_.read(hw::dma::kCommitted) : marks.open_start;
    // If a segment has closed between these reads, the next look gives ones that agree.
    if (dma_.read32(hw::dma::kClosedSegments) == marks.closed_segments)
      progress_ = {std::max(committed, progress_.committed), false, marks};
  }

  void command(hw::RecorderCommand bits) const {
    recorder_.write(hw::recorder::kCommand, bits.pack());
    transport_->flush();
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

  void cancel() {
    command({.cancel = true});
    wait_until_idle();
  }

  std::shared_ptr<Transport> transport_;
  Block identity_;
  Block link_;
  Block recorder_;
  Block dma_;
  Block match_;
  Block sequencer_;

  bool overwrites_ = false;
  std::uint64_t ring_bytes_ = 0;
  Progress progress_;
};

}  // namespace

std::unique_ptr<Device> open_engine(std::shared_ptr<Transport> transport, std::string name) {
  return open_engine(std::move(transport), Info{std::move(name)});
}

std::unique_ptr<Device> open_engine(std::shared_ptr<Transport> transport, Info info) {
  return make_device(std::make_unique<RegisterEngine>(std::move(transport)), std::move(info));
}

}  // namespace ibscope::device
