#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <utility>

#include "engine.hpp"
#include "ibscope/device/registers.hpp"
#include "ibscope/error.hpp"
#include "ibscope/mapping.hpp"
#include "ibscope/run_control.h"

namespace ibscope::device {
namespace {

using hw::RunState;
using hw::StopReason;

constexpr int kMostWaitsToCancel = 10'000;
constexpr const char* kGoneText = "the device is gone";

std::map<std::uint32_t, Block> find_blocks(Transport& transport) {
  std::map<std::uint32_t, Block> blocks;
  for (const ibscope_needed_block& needed : ibscope_needed_blocks)
    blocks.try_emplace(needed.type, transport, needed.type);
  return blocks;
}

// For a run that is idle, and has written no end record.
const char* failure_text(StopReason reason) {
  if (reason == StopReason::kNone) return kResetText;
  return reason == StopReason::kBusError ? kBusErrorText : "recording broke off (aborted)";
}

// A BusEngine, driven through its registers. kmod/engine.c does the same in the kernel.
class RegisterEngine final : public Engine {
 public:
  explicit RegisterEngine(std::shared_ptr<Transport> transport)
      : transport_(std::move(transport)), blocks_(find_blocks(*transport_)) {
    if (dma_.version() >= IBSCOPE_REG_DMA_RAM_BYTES_SINCE) {
      ram_bytes_ = dma_.read32(hw::dma::kRamBytes);
      require_answer();
    }
  }

  ibscope_ioc_info info() override {
    const auto info = read_members<ibscope_ioc_info>(ibscope_info_members);
    require_answer();
    return info;
  }

  std::string description() override {
    std::string text;
    for (std::uint32_t at = 0; at < hw::kDescriptionBytes && text.size() == at; at += 4) {
      const std::uint32_t word = transport_->read(hw::kDescriptionAddress + at);
      const std::string_view part = text_of_bytes(bytes_of(word));
      text += part.substr(0, part.find('\0'));
    }
    return text;
  }

  [[nodiscard]] std::uint64_t most_ring_bytes() const override {
    return ram_bytes_ != 0 ? ram_bytes_ : transport_->most_ring_bytes();
  }

  Bytes configure(const ibscope_ioc_config& config, const trigger::Image& image) override {
    if (ram_bytes_ != 0 && config.segments > 1)
      throw InputError("the device records into a RAM of its own, which takes one segment");
    cancel();
    config_ = config;
    for (const trigger::RegisterWrite& write : image.writes)
      blocks_.at(write.block_type).write(write.where, write.value);
    recorder_.write(hw::recorder::kOptions, ibscope_recorder_options(&config));
    for (const ibscope_member& member : ibscope_config_members) {
      std::uint64_t value = 0;
      copy_bytes(bytes_of(config).subspan(member.member_offset, member.bytes), &value);
      blocks_.at(member.block_type).write({member.register_offset, member.bytes}, value);
    }

    if (ram_bytes_ != 0) ram_copy_ = Mapping::zeros(ram_bytes_);
    const Ring ring = ram_bytes_ != 0 ? Ring{ram_copy_.bytes()}
                                      : transport_->allocate_ring(ibscope_segment_bytes(&config),
                                                                  config.segments);
    dma_.write(hw::dma::kSegmentStride, ring.segment_stride);
    dma_.write(hw::dma::kFirstDescriptor, ring.first_descriptor);
    dma_.write(hw::dma::kDataBytes, ibscope_interrupt_bytes(&config, IBSCOPE_INTERRUPT_BYTES));
    dma_.write(hw::dma::kDataCycles, cycles_in(IBSCOPE_INTERRUPT_DELAY_US));
    ring_bytes_ = ring.memory.size();
    return ring.memory;
  }

  std::int64_t arm() override {
    cancel();
    dma_.write(hw::dma::kLimit, overwrites() ? UINT64_MAX : ring_bytes_);
    enable_interrupts(/*triggered=*/false);
    command(hw::RecorderCommand::unpack(ibscope_arm_command(&config_)));
    progress_ = {};
    return transport_->epoch_ns();
  }

  Progress wait(std::uint64_t consumed, std::uint64_t seen, bool may_block) override {
    if (!overwrites()) dma_.write(hw::dma::kLimit, consumed + ring_bytes_);
    const bool waits = may_block || transport_->poll_interval().count() == 0;
    // The last interrupt may have been acknowledged together with an earlier one.
    if (waits && progress_.committed <= seen && run_status().state != RunState::kIdle)
      wait_for_interrupt();
    const hw::RecorderStatus run = run_status();
    const bool idle = run.state == RunState::kIdle;
    const bool broke_off = idle && run.stop_reason >= StopReason::kAborted;
    const bool finished = idle && !broke_off && run.stop_reason != StopReason::kNone;
    if (!overwrites()) {
      follow_stream(consumed, seen);
      progress_.finished = finished;
    } else if (finished) {
      progress_ =
          Progress::at_end(dma_.read(hw::dma::kCommitted), recorder_.read32(hw::recorder::kSegment),
                           recorder_.read(hw::recorder::kSegmentStart));
    } else if ((run.triggered || broke_off) && follows_windows()) {
      if (!has_triggered_) enable_interrupts(run.triggered);
      follow_windows(broke_off);
    }
    require_answer();
    if (idle && !finished && progress_.committed == seen)
      throw IoError(failure_text(run.stop_reason));
    return progress_;
  }

  [[nodiscard]] Wakeup wakeup() const override { return {.after = transport_->poll_interval()}; }

  void upload(std::uint64_t offset, std::uint64_t bytes) override {
    if (ram_bytes_ == 0) return transport_->upload(offset, bytes);
    for (std::uint64_t at = offset; at < offset + bytes; at += sizeof(std::uint32_t)) {
      const auto in_page = static_cast<std::uint32_t>(at % hw::kPageBytes);
      if (at == offset || in_page == 0) dma_.write(hw::dma::kRamPage, at / hw::kPageBytes);
      store_little(&ram_copy_.bytes()[at], transport_->read(hw::kRamWindowAddress + in_page));
    }
  }

  void wait_until_idle() override {
    for (int waits = 0; run_status().state != RunState::kIdle; ++waits) {
      if (waits == kMostWaitsToCancel)
        throw IoError("the device does not finish its bus transfers");
      wait_for_interrupt();
    }
  }

  void press_button() override { command({.button = true}); }
  void stop() override {
    transport_->catch_up();
    command({.stop = true});
  }

  ibscope_ioc_status status() override {
    auto status = read_members<ibscope_ioc_status>(ibscope_status_members);
    status.timer_running = status.deadline_ns != UINT64_MAX;
    require_answer();
    return status;
  }

  std::optional<Diagnosis> diagnose() override {
    Diagnosis found;
    for (unsigned i = 0; i < IBSCOPE_SCRATCH_WORDS; ++i) {
      identity_.write(hw::identity::kScratch, ibscope_scratch_word(i));
      found.faulty_register_bits |=
          identity_.read32(hw::identity::kScratch) ^ ibscope_scratch_word(i);
    }
    found.interrupts = transport_->interrupts();
    require_answer();
    return found;
  }

 private:
  // A register that the block is too old to have gives all ones.
  template <typename Struct>
  [[nodiscard]] Struct read_members(std::span<const ibscope_member> members) const {
    Struct result{};
    for (const ibscope_member& member : members) {
      const Block& block = blocks_.at(member.block_type);
      const std::uint64_t value = block.version() < member.since
                                      ? UINT64_MAX
                                      : block.read({member.register_offset, member.bytes});
      std::memcpy(&writable_bytes_of(result)[member.member_offset], &value, member.bytes);
    }
    return result;
  }

  // A device that has gone reads as all ones. This tells whether the reads before can be believed.
  void require_answer() const {
    if (identity_.read32(hw::identity::kMagic) != hw::kMagic) throw IoError(kGoneText);
  }

  [[nodiscard]] std::uint64_t cycles_in(std::uint64_t time_us) const {
    const std::uint32_t period = identity_.read32(hw::identity::kCorePeriod);
    return (time_us * 1000 << hw::kTimeFractionBits) / std::max(period, 1U);
  }

  [[nodiscard]] bool overwrites() const { return ibscope_overwrites(&config_); }
  [[nodiscard]] bool follows_windows() const {
    return overwrites() && ram_bytes_ == 0 &&
           dma_.version() >= IBSCOPE_REG_DMA_CLOSED_SEGMENTS_SINCE;
  }

  void enable_interrupts(bool triggered) {
    has_triggered_ = triggered;
    dma_.write(hw::dma::kEnable, ibscope_interrupt_causes(&config_, follows_windows(), triggered));
  }

  void follow_stream(std::uint64_t consumed, std::uint64_t seen) {
    const std::uint64_t committed = dma_.read(hw::dma::kCommitted);
    if (committed < seen || committed - consumed > ring_bytes_ ||
        committed % hw::kGranuleBytes != 0) {
      require_answer();
      throw IoError("the device is faulty: its write position is outside the ring");
    }
    progress_.committed = committed;
  }

  void follow_windows(bool broke_off) {
    auto marks = read_members<ibscope_ioc_landmarks>(ibscope_landmarks_members);
    ibscope_flag_landmarks(&marks, broke_off);
    const std::uint64_t committed =
        marks.flags != 0 ? dma_.read(hw::dma::kCommitted) : marks.open_start;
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
    if (bits == UINT32_MAX) throw IoError(kGoneText);
    return hw::RecorderStatus::unpack(bits);
  }

  void wait_for_interrupt() const {
    transport_->wait();
    dma_.write(hw::dma::kPending, IBSCOPE_ALL_INTERRUPTS);
  }

  void cancel() {
    command({.cancel = true});
    wait_until_idle();
  }

  std::shared_ptr<Transport> transport_;
  std::map<std::uint32_t, Block> blocks_;  // By type
  const Block& identity_ = blocks_.at(hw::identity::kType);
  const Block& recorder_ = blocks_.at(hw::recorder::kType);
  const Block& dma_ = blocks_.at(hw::dma::kType);

  std::uint32_t ram_bytes_ = 0;  // Of an engine that has its ring in a RAM of its own
  Mapping ram_copy_;
  ibscope_ioc_config config_{};
  bool has_triggered_ = false;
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
