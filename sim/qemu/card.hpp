#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "board/controller_model.hpp"
#include "qemu/config_space.hpp"
#include "qemu/iommu.hpp"
#include "random.hpp"

namespace ibscope::sim {

// Ways in which a card can be broken, to test its driver. docs/guide/vm.md describes them.
enum class Fault : std::uint8_t {
  kNone,
  kAllOnes,
  kWildPointer,
  kNoise,
  kNoInterrupt,
  kBusError,
  kUnstoppable,
  kEngineReset,
  kPowerCycle,
  kLateAnswer,
  kMajorVersion
};
inline constexpr std::array<std::string_view, 11> kFaultNames{
    "none",        "all-ones",     "wild-pointer", "noise",       "no-interrupt", "bus-error",
    "unstoppable", "engine-reset", "power-cycle",  "late-answer", "major-version"};

// Counts of the card's bus transfers.
struct BusCounts {
  std::uint64_t writes = 0;
  std::uint64_t writes_above_4gib = 0;  // By physical address
  std::uint64_t translated = 0;
  std::uint64_t refused = 0;  // Bus mastering was off
  std::uint64_t stray = 0;    // To no RAM, or to what the IOMMU does not map
  std::uint64_t interrupts = 0;
};

// A PCIe card: the Verilated engine behind a model of a PCIe core.
class Card final : private Memory {
 public:
  Card(Setup setup, SystemBus& bus, std::uint8_t function, bool behind_iommu);
  // Without one, the full BusEngine is always loaded. For a card that QEMU has not seen yet.
  ControllerModel& add_controller(const ControllerOptions& options, NorFlash& flash);

  [[nodiscard]] std::uint32_t read_config(std::uint32_t offset, std::uint32_t bytes) const;
  void write_config(std::uint32_t offset, std::uint32_t value, std::uint32_t bytes);
  std::uint32_t read(std::uint64_t bus_address);
  void write(std::uint64_t bus_address, std::uint32_t value);
  void reset();

  // Whether the guest has used the mailbox yet.
  [[nodiscard]] bool has_host() const { return has_host_; }
  void run_a_moment();
  void set_fault(Fault fault);

  GuestRam ram;
  BusCounts counts;
  Fpga fpga;

 private:
  std::uint8_t* locate(std::uint64_t address, std::size_t bytes, bool write) override;
  void pass_interrupt();

  SystemBus& bus_;
  std::uint8_t function_;
  bool behind_iommu_;
  Iommu iommu_;
  ConfigSpace config_{false};
  Fault fault_ = Fault::kNone;
  Random noise_{1};

  bool has_host_ = false;
  bool answer_is_held_ = false;
  std::optional<BoardRam> board_ram_;
  std::optional<ControllerModel> controller_;
};

}  // namespace ibscope::sim
