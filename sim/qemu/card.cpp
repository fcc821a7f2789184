#include "qemu/card.hpp"

#include <filesystem>
#include <utility>

#include "ibscope/error.hpp"
#include "traffic/generator.hpp"

namespace ibscope::sim {
namespace {

// A register access waits for at most this.
constexpr std::uint64_t kMomentCycles = 32;
// More than the engine takes to show on its pins that it has work.
constexpr std::uint64_t kLingerCycles = 2000;

constexpr std::uint32_t kCommittedHigh = hw::dma::kAddress + hw::dma::kCommitted.offset + 4;
constexpr std::uint32_t kCommand = hw::recorder::kAddress + hw::recorder::kCommand.offset;

}  // namespace

Card::Card(Setup setup, SystemBus& bus, std::uint8_t function, bool behind_iommu)
    : bus_(bus), function_(function), behind_iommu_(behind_iommu) {
  connect(std::move(setup));
}

void Card::connect(Setup setup) {
  std::unique_ptr<FileReplay> replay;
  if (!setup.replay.empty()) {
    if (std::filesystem::exists(setup.replay) && !std::filesystem::is_regular_file(setup.replay))
      throw InputError("--replay: each run starts the replay anew, so it must be a plain file");
    replay = std::make_unique<FileReplay>(std::filesystem::absolute(setup.replay));
  }
  bench_.reset();
  replay_ = std::move(replay);
  setup_ = std::move(setup);
  restart_engine();
}

// As when an FPGA is loaded: a new model, whose flops start at random and then see the reset.
void Card::restart_engine() {
  const TrafficOptions endless{
      .seed = setup_.bench.seed, .packets = UINT64_MAX, .speed = setup_.link.speed};
  auto stimulus = replay_ ? replay_->stimulus(setup_.link, setup_.bench.seed)
                          : transmit_packets(setup_.link, setup_.bench.seed,
                                             [endless] { return generate_traffic(endless); });
  bench_.reset();
  bench_ = std::make_unique<Bench>(setup_.board(), std::move(stimulus), static_cast<Memory*>(this));
  sleep_cycle_ = 0;
  interrupt_rises_ = 0;
}

void Card::reset() {
  config_ = {};
  fault_ = Fault::kNone;
  restart_engine();
}

void Card::set_fault(Fault fault) {
  if (fault == Fault::kPowerCycle) return reset();
  if (fault == Fault::kEngineReset) return restart_engine();
  fault_ = fault;
}

void Card::finish() {
  bench_->save_waves();
  if (replay_ && !replay_->fault().empty()) throw InputError(replay_->fault());
}

std::uint32_t Card::read_config(std::uint32_t offset, std::uint32_t bytes) const {
  return fault_ == Fault::kAllOnes ? UINT32_MAX >> (32 - 8 * bytes) : config_.read(offset, bytes);
}

void Card::write_config(std::uint32_t offset, std::uint32_t value, std::uint32_t bytes) {
  if (fault_ == Fault::kAllOnes) return;
  const bool was_master = config_.is_master();
  config_.write(offset, value, bytes);
  if (was_master && fault_ == Fault::kUnstoppable) config_.force_master();
  if (config_.reset_requested()) reset();
  if (behind_iommu_ && !was_master && config_.is_master()) iommu_.follow(bus_);
}

std::uint32_t Card::read(std::uint64_t bus_address) {
  const auto offset = config_.decode(bus_address);
  if (!offset || fault_ == Fault::kAllOnes) return UINT32_MAX;
  const std::uint32_t value = bench_->read(*offset);
  after_cycles(false);
  if (fault_ == Fault::kWildPointer && *offset == kCommittedHigh) return value + 1;
  if (fault_ == Fault::kNoise && noise_.chance(0.05))
    return value ^ static_cast<std::uint32_t>(noise_.below(1ULL << noise_.between(1, 32)));
  return value;
}

void Card::write(std::uint64_t bus_address, std::uint32_t value) {
  const auto offset = config_.decode(bus_address);
  if (!offset || fault_ == Fault::kAllOnes) return;
  if (fault_ == Fault::kUnstoppable && *offset == kCommand) return;
  bench_->write(*offset, value);
  after_cycles(true);
}

void Card::run_a_moment() {
  bench_->run_cycles(kMomentCycles);
  after_cycles(false);
}

void Card::after_cycles(bool keep_awake) {
  if (keep_awake || bench_->busy()) sleep_cycle_ = bench_->core_cycles() + kLingerCycles;
  if (std::exchange(interrupt_rises_, bench_->interrupt_rises()) == bench_->interrupt_rises())
    return;
  const auto message = config_.interrupt_message();
  if (!message || fault_ == Fault::kNoInterrupt || fault_ == Fault::kAllOnes) return;
  bus_.write32(message->address, message->data);
  ++counts.interrupts;
}

std::uint8_t* Card::locate(std::uint64_t address, std::size_t bytes, bool write) {
  sleep_cycle_ = bench_->core_cycles() + kLingerCycles;
  if (fault_ == Fault::kAllOnes || fault_ == Fault::kBusError) return nullptr;
  if (!config_.is_master()) {
    ++counts.refused;
    return nullptr;
  }
  const auto physical = iommu_.translate(ram, function_, address, write);
  std::uint8_t* const place = physical ? ram.locate(*physical, bytes) : nullptr;
  if (place == nullptr) {
    ++counts.stray;
    return nullptr;
  }
  counts.writes += write;
  counts.writes_above_4gib += write && *physical > UINT32_MAX;
  counts.translated += *physical != address;
  return place;
}

}  // namespace ibscope::sim
