#pragma once

#include "bench/core_pins.hpp"

// After Verilator's headers; see core_domain.hpp.
#include <tlm_utils/simple_initiator_socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <systemc>
#include <tlm>
#include <vector>

#include "bench/options.hpp"
#include "ibscope/hw.hpp"
#include "kernel/time.hpp"
#include "random.hpp"

namespace ibscope::sim {

// The bus behind the engine's AXI4 port, with latency and stalls. Written data reaches memory only
// with its response. A broken AXI rule throws IoError.
class AxiSlave : public sc_core::sc_module {
 public:
  AxiSlave(const sc_core::sc_module_name& name, CorePins& pins, const BenchOptions& options,
           Femtoseconds period);

  void sample();  // Just before a rising edge
  void drive();   // Just after it
  void restart_count() { answered_in_run_ = 0; }
  [[nodiscard]] bool busy() const {
    return answered_ < addressed_ || read_address_ || pins_.m_awvalid_o != 0 ||
           pins_.m_arvalid_o != 0;
  }

  tlm_utils::simple_initiator_socket<AxiSlave> socket{"socket"};

 private:
  static constexpr std::size_t kMostBeatBytes = 128;
  static constexpr std::size_t kReadBytes = 64;
  static constexpr std::size_t kMostBursts = 64;

  struct Burst {
    std::uint64_t address = 0;
    std::uint32_t beats = 0;
    std::uint32_t received = 0;
    std::uint64_t due = 0;
    std::array<std::uint8_t, hw::kPageBytes / 8> strobes{};
    std::array<std::uint8_t, hw::kPageBytes> data{};
  };

  void take_address();
  void take_beat();
  void check_held();
  bool store(Burst& burst);
  bool access(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> data,
              std::uint8_t* enables);
  bool stalled();

  CorePins& pins_;
  std::size_t beat_bytes_;
  BusOptions options_;
  std::uint64_t latency_cycles_;
  std::uint64_t stall_cycles_;
  Random random_;
  tlm::tlm_generic_payload payload_;

  std::uint64_t cycle_ = 0;
  std::uint64_t stall_start_ = 0;
  std::uint64_t stall_end_ = 0;

  // Counts of bursts: addressed, with all their data, and answered.
  std::vector<Burst> bursts_{kMostBursts};
  std::uint64_t addressed_ = 0;
  std::uint64_t filled_ = 0;
  std::uint64_t answered_ = 0;
  std::uint64_t answered_in_run_ = 0;

  std::optional<std::uint64_t> read_address_;
  std::uint64_t read_due_ = 0;
  bool answer_taken_ = false;
  bool data_taken_ = false;

  // What was offered and not taken in the cycle before.
  std::optional<std::uint64_t> held_address_;
  bool beat_held_ = false;
  std::array<std::uint8_t, kMostBeatBytes> held_beat_{};
};

}  // namespace ibscope::sim
