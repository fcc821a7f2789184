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

// A BusEngine, driven through its registers.
class RegisterEngine final : public Engine {
 public:
  explicit RegisterEngine(std::shared_ptr<Transport> transport)
      : transport_(std::move(transport)),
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

  [[nodiscard]] hw::Protocol protocol() const override {
    constexpr unsigned kFirstWithProtocol = 3;
    if (hw::BlockHeader::unpack(transport_->read(0)).version < kFirstWithProtocol)
      return hw::Protocol::kInfiniband;
    const std::uint32_t code = transport_->read(hw::identity::kProtocol.offset);
    if (code >= hw::kProtocolNames.size())
      throw IoError(fmt::format("the BusEngine has protocol {}; a newer ibscope knows it", code));
    return static_cast<hw::Protocol>(code);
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
    committed_ = 0;
    return transport_->epoch_ns();
  }

  Progress wait(std::uint64_t consumed, std::uint64_t seen) override {
    if (!overwrites_) dma_.write(hw::dma::kLimit, consumed + ring_bytes_);
    // The last interrupt may have been acknowledged together with an earlier one.
    if (committed_ <= seen && run_status().state != RunState::kIdle) wait_for_interrupt();
    const hw::RecorderStatus run = run_status();
    const bool idle = run.state == RunState::kIdle;
    const bool finished =
        idle && run.stop_reason != StopReason::kNone && run.stop_reason < StopReason::kAborted;
    if (!overwrites_ || finished) committed_ = dma_.read(hw::dma::kCommitted);
    if (!overwrites_ && (committed_ < seen || committed_ - consumed > ring_bytes_))
      throw IoError("the device is faulty: its write position is outside the ring");
    if (finished) {
      return {committed_, true, recorder_.read32(hw::recorder::kSegment),
              recorder_.read(hw::recorder::kSegmentStart)};
    }
    if (idle && committed_ == seen) {
      throw IoError(run.stop_reason == StopReason::kBusError
                        ? kBusErrorText
                        : fmt::format("recording broke off ({})", name(run.stop_reason)));
    }
    return {committed_};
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
  Block link_;
  Block recorder_;
  Block dma_;
  Block match_;
  Block sequencer_;

  bool overwrites_ = false;
  std::uint64_t ring_bytes_ = 0;
  std::uint64_t committed_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_engine(std::shared_ptr<Transport> transport, std::string name) {
  return open_engine(std::move(transport), Info{std::move(name)});
}

std::unique_ptr<Device> open_engine(std::shared_ptr<Transport> transport, Info info) {
  return make_device(std::make_unique<RegisterEngine>(std::move(transport)), std::move(info));
}

}  // namespace ibscope::device
