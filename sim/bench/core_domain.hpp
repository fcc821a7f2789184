#pragma once

#include <cstdint>

#include "bench/axi_lite_master.hpp"
#include "bench/axi_slave.hpp"
#include "bench/clock_domain.hpp"
#include "bench/replay.hpp"

namespace ibscope::sim {

// The core clock with its two bus agents, and the rest of a board: its reset and calendar. It
// starts the replay when recording_o rises, and halts it when that falls.
class CoreDomain final : public ClockDomain {
 public:
  CoreDomain(const sc_core::sc_module_name& name, EngineModel& model, const BenchOptions& options,
             std::exception_ptr& failure);

  // Pauses the simulation after so many cycles, or earlier on the interrupt.
  void pause_within(std::uint64_t cycles) { pause_cycle_ = cycle_ + cycles; }
  [[nodiscard]] std::uint64_t cycles() const { return cycle_; }
  [[nodiscard]] std::uint64_t interrupt_rises() const { return interrupt_rises_; }

  AxiLiteMaster control;
  AxiSlave bus;

 private:
  void on_rise() override;
  void start_or_halt_replay();

  Replay& replay_;
  std::uint64_t cycle_ = 0;
  std::uint64_t pause_cycle_ = 0;  // 0 if none is asked for
  bool interrupt_ = false;
  std::uint64_t interrupt_rises_ = 0;
  bool recording_ = false;
};

}  // namespace ibscope::sim
