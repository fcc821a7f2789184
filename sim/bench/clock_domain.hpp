#pragma once

#include "bench/engine_model.hpp"

// After Verilator's headers, which would otherwise want all of SystemC in the global namespace.
#include <exception>
#include <systemc>

namespace ibscope::sim {

// One clock of the engine, and what is driven from it.
class ClockDomain : public sc_core::sc_module {
 public:
  // What on_rise() throws is kept in `failure`, and the simulation pauses.
  ClockDomain(const sc_core::sc_module_name& name, EngineModel& model, Clock clock,
              Femtoseconds first_edge, Femtoseconds period, std::exception_ptr& failure);

 protected:
  // It must call model_.rise(clock_) once.
  virtual void on_rise() = 0;
  [[nodiscard]] Femtoseconds now() const { return now_; }

  EngineModel& model_;
  const Clock clock_;

 private:
  SC_HAS_PROCESS(ClockDomain);
  void edge();

  std::exception_ptr& failure_;
  Femtoseconds now_;
  Femtoseconds period_;
  sc_core::sc_event due_;
  bool started_ = false;
  bool high_ = false;
};

}  // namespace ibscope::sim
