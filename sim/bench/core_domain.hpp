#pragma once

#include "bench/engine_model.hpp"

// After Verilator's headers, which would otherwise want all of SystemC in the global namespace.
#include <cstdint>
#include <exception>
#include <systemc>

#include "bench/axi_lite_master.hpp"
#include "bench/axi_slave.hpp"
#include "bench/lane_domain.hpp"

namespace ibscope::sim {

// The core clock with its two bus agents, and the rest of a board: its reset and calendar. It
// starts the replay when recording_o rises, and halts it when that falls.
class CoreDomain final : public sc_core::sc_module {
 public:
  // `lanes` is null if the front end has no clocks of its own. What a cycle throws is kept in
  // `failure`, and the simulation pauses.
  CoreDomain(const sc_core::sc_module_name& name, EngineModel& model, LaneDomain* lanes,
             const BenchOptions& options, std::exception_ptr& failure);

  // The kernel is about to run until that time, or until a pause.
  void set_horizon(Femtoseconds time) { horizon_ = time; }
  // Pauses the simulation after so many cycles, or earlier on the interrupt.
  void pause_within(std::uint64_t cycles) { pause_cycle_ = cycle_ + cycles; }
  [[nodiscard]] std::uint64_t cycles() const { return cycle_; }
  [[nodiscard]] std::uint64_t interrupt_rises() const { return interrupt_rises_; }

  AxiLiteMaster control;
  AxiSlave bus;

 private:
  SC_HAS_PROCESS(CoreDomain);
  void on_due();
  void run_cycle();
  void take_edge();
  void drive_front_end();
  void start_or_halt_replay();
  template <typename Work>
  void keeping_failure(Work work);

  EngineModel& model_;
  Replay& replay_;
  LaneDomain* lanes_;
  std::exception_ptr& failure_;
  const Femtoseconds period_;
  Femtoseconds now_ = 0;  // Of the edge that is being taken, or else of the next
  Femtoseconds horizon_ = 0;
  bool must_pause_ = false;
  sc_core::sc_event due_;
  std::uint64_t cycle_ = 0;
  std::uint64_t pause_cycle_ = 0;  // 0 if none is asked for
  bool interrupt_ = false;
  std::uint64_t interrupt_rises_ = 0;
  bool recording_ = false;
};

}  // namespace ibscope::sim
