#include "ibscope/device/transport.hpp"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "commands.hpp"
#include "ibscope/device/registers.hpp"
#include "ibscope/error.hpp"
#include "ibscope/mapping.hpp"
#include "ibscope/units.hpp"
#include "ibscope/usb/analyzer.hpp"

namespace ibscope::usb {
namespace {

constexpr std::size_t kMostWrites = IBSCOPE_MOST_COMMAND_BYTES / sizeof(ibscope_register_write);

// The engine's registers through the firmware, and a copy of the ring that is in the board's RAM.
class UsbTransport final : public device::Transport {
 public:
  UsbTransport(std::shared_ptr<Port> port, std::uint32_t board_ram_mib)
      : port_(std::move(port)), board_ram_mib_(board_ram_mib) {}

  // Closing ends a run, as it does on a card.
  ~UsbTransport() override {
    if (!copy_) return;
    try {
      device::Block(*this, hw::recorder::kType)
          .write(hw::recorder::kCommand, hw::RecorderCommand{.cancel = true}.pack());
      flush();
    } catch (const IoError&) {
      // It is unplugged.
    }
  }

  std::uint32_t read(std::uint32_t address) override { return read_as<std::uint32_t>(address); }
  std::uint64_t read64(std::uint32_t address) override { return read_as<std::uint64_t>(address); }

  void write(std::uint32_t address, std::uint32_t value) override {
    port_->claim();
    writes_.push_back({address, value});
    if (writes_.size() == kMostWrites) flush();
  }

  void flush() override {
    const auto writes = std::exchange(writes_, {});
    if (writes.empty()) return;
    expect_done(send(*port_, IBSCOPE_COMMAND_WRITE_REGISTERS, 0,
                     {bytes_of(writes.front()).data(), std::span(writes).size_bytes()}));
  }

  device::Ring allocate_ring(std::uint64_t bytes, std::uint32_t segments) override {
    const ibscope_ring_request wanted{static_cast<std::uint32_t>(bytes / hw::kPageBytes), segments};
    const ibscope_outcome outcome = send(*port_, IBSCOPE_COMMAND_MAKE_RING, 0, bytes_of(wanted));
    if (outcome == IBSCOPE_OUTCOME_NO_MEMORY) {
      throw InputError(fmt::format("{}: the buffer and its page table exceed the board's {}",
                                   port_->name(),
                                   format_size(std::uint64_t{board_ram_mib_} << 20)));
    }
    expect_done(outcome);
    ibscope_ring_place place{};
    ask(*port_, IBSCOPE_COMMAND_GET_RING, 0, writable_bytes_of(place));
    copy_ = Mapping::zeros(bytes * segments);
    return {copy_.bytes(), place.first_descriptor, place.segment_stride};
  }

  void upload(std::uint64_t offset, std::uint64_t bytes) override {
    const ibscope_upload range{static_cast<std::uint32_t>(offset),
                               static_cast<std::uint32_t>(bytes)};
    expect_done(send(*port_, IBSCOPE_COMMAND_UPLOAD, 0, bytes_of(range)));
    port_->receive(copy_.bytes().subspan(offset, bytes));
  }

  void wait() override {
    flush();
    port_->pause();
  }

  [[nodiscard]] std::chrono::microseconds poll_interval() const override {
    return port_->pause_time();
  }

  std::int64_t epoch_ns() override {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return read(hw::identity::kHasCalendar.offset) == 1
               ? static_cast<std::int64_t>(read64(hw::identity::kEpochNs.offset))
               : std::chrono::nanoseconds(now).count();
  }

 private:
  template <typename Value>
  Value read_as(std::uint32_t address) {
    flush();
    Value value = 0;
    ask(*port_, IBSCOPE_COMMAND_READ_REGISTERS, address, writable_bytes_of(value));
    return value;
  }

  void expect_done(ibscope_outcome outcome) const {
    if (outcome != IBSCOPE_OUTCOME_OK)
      throw IoError(port_->name() + ": the firmware refuses a command of the capture");
  }

  std::shared_ptr<Port> port_;
  std::uint32_t board_ram_mib_;
  std::vector<ibscope_register_write> writes_;
  Mapping copy_;
};

}  // namespace

std::unique_ptr<device::Device> open_device(const std::shared_ptr<Port>& port) {
  const update::State state = state_of(*port);
  return device::open_engine(std::make_shared<UsbTransport>(port, state.board_ram_mib),
                             update::info_for_capture(state, port->name()));
}

}  // namespace ibscope::usb
