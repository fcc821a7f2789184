#include "bench/clock_domain.hpp"

#include <utility>

namespace ibscope::sim {

ClockDomain::ClockDomain(const sc_core::sc_module_name& name, EngineModel& model, Clock clock,
                         Femtoseconds first_edge, Femtoseconds period, std::exception_ptr& failure)
    : sc_module(name),
      model_(model),
      clock_(clock),
      failure_(failure),
      now_(first_edge),
      period_(period) {
  SC_METHOD(edge);
  sensitive << due_;
}

void ClockDomain::edge() {
  if (!std::exchange(started_, true)) return due_.notify(sc_core::sc_time::from_value(now_));
  try {
    if (high_) {
      model_.fall(clock_);
    } else {
      on_rise();
    }
  } catch (...) {
    failure_ = std::current_exception();
    sc_core::sc_pause();
  }
  Femtoseconds wait = period_;
  if (model_.has_waves()) {
    model_.dump(now_);
    high_ = !high_;
    wait = high_ ? period_ / 2 : period_ - period_ / 2;
  }
  now_ += wait;
  due_.notify(sc_core::sc_time::from_value(wait));
}

}  // namespace ibscope::sim
