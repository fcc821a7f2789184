#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "ibscope/device/registers.hpp"
#include "ibscope/device/ring_reader.hpp"
#include "ibscope/error.hpp"
#include "table_loader.hpp"

namespace ibscope::device {
namespace {

using hw::Mode;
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
        info_{std::move(name), read_capacity(match_)} {}

  [[nodiscard]] const Info& info() const override { return info_; }

  void configure(const Settings& settings) override {
    validate(settings);
    const std::array events{settings.trigger ? &*settings.trigger : nullptr,
                            settings.drop ? &*settings.drop : nullptr};
    const trigger::MatchTables tables = trigger::compile(events, info_.capacity);
    cancel();
    ring_ = {};
    overwrites_ = settings.mode == Mode::kEvent || settings.mode == Mode::kManual;
    window_ = settings.buffer_bytes / hw::kGranuleBytes * hw::kGranuleBytes;
    pre_trigger_ = window_ - post_trigger_bytes(settings);

    load_tables(match_, tables, info_.capacity);
    recorder_.write(hw::recorder::kOptions,
                    hw::RecorderOptions{settings.mode, settings.codes}.pack());
    recorder_.write(hw::recorder::kWindowBytes, window_);
    recorder_.write(hw::recorder::kPostTriggerBytes, window_ - pre_trigger_);
    recorder_.write(hw::recorder::kPacketLimit, settings.packet_limit);
    recorder_.write(hw::recorder::kDurationNs, settings.duration_ns);
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
      link_.write(hw::link::kLanes[dir], settings.lanes[dir].pack());
    }

    const std::uint64_t size = std::max(window_ + hw::kRingSlackBytes, kSmallestRing);
    const Ring ring = transport_->allocate_ring(round_up<std::uint64_t>(size, hw::kPageBytes));
    dma_.write(hw::dma::kFirstDescriptor, ring.first_descriptor);
    dma_.write(hw::dma::kDataBytes, std::min(size / 4, kMostBytesPerInterrupt));
    dma_.write(hw::dma::kDataCycles, kDataDelayCycles);
    dma_.write(hw::dma::kEnable, hw::Interrupts{!overwrites_, true, true}.pack());
    ring_ = ring.memory;
  }

  void arm() override {
    if (ring_.empty()) configure({});
    cancel();
    dma_.write(hw::dma::kLimit,
               overwrites_ ? std::numeric_limits<std::uint64_t>::max() : ring_.size());
    command({.arm = true});
    reader_ = RingReader(ring_, transport_->epoch_ns());
    committed_ = 0;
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
    reading_ = record.kind != Kind::kEnd;
    if (reading_) return Read::kRecord;
    wait_until_idle();
    return Read::kEnd;
  }

  void press_button() override { command({.button = true}); }
  void stop() override { command({.stop = true}); }

  Status status() override {
    const hw::RecorderStatus run = run_status();
    Status status{.state = run.state,
                  .stop_reason = run.stop_reason,
                  .start_time_ns = reader_.wall_time(0),
                  .elapsed_ns = recorder_.read(hw::recorder::kTimeNs),
                  .recorded = recorder_.read(hw::recorder::kRecorded),
                  .dropped = recorder_.read(hw::recorder::kDropped),
                  .lost = recorder_.read(hw::recorder::kLost),
                  .written_bytes = dma_.read(hw::dma::kCommitted)};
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
    if (!overwrites_) dma_.write(hw::dma::kLimit, reader_.position() + ring_.size());
    // The last interrupt may have been acknowledged together with an earlier one.
    if (run_status().state != RunState::kIdle) wait_for_interrupt();
    const hw::RecorderStatus run = run_status();
    idle_ = run.state == RunState::kIdle;
    if (!overwrites_) {
      committed_ = dma_.read(hw::dma::kCommitted);
    } else if (idle_ && run.stop_reason < StopReason::kAborted) {
      committed_ = dma_.read(hw::dma::kCommitted);
      const std::uint64_t last = committed_ - record_bytes(0, false);
      const std::uint64_t from =
          run.triggered ? recorder_.read(hw::recorder::kTriggerPosition) : last;
      reader_.seek_oldest(from - std::min(from, run.triggered ? pre_trigger_ : window_), last);
    }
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
  Info info_;

  Bytes ring_;
  bool overwrites_ = false;
  std::uint64_t window_ = 0;
  std::uint64_t pre_trigger_ = 0;

  RingReader reader_;
  std::uint64_t committed_ = 0;
  bool reading_ = false;
  bool idle_ = true;
};

}  // namespace

std::unique_ptr<Device> open_engine(std::shared_ptr<Transport> transport, std::string name) {
  return std::make_unique<EngineDevice>(std::move(transport), std::move(name));
}

}  // namespace ibscope::device
