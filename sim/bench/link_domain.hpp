#pragma once

#include "bench/clock_domain.hpp"

namespace ibscope::sim {

// One direction's transceiver: a recovered clock, and a word of raw bits for each edge.
class LinkDomain final : public ClockDomain {
 public:
  LinkDomain(const sc_core::sc_module_name& name, EngineModel& model, Clock clock,
             Stimulus& stimulus, std::exception_ptr& failure)
      : ClockDomain(name, model, clock, stimulus.clock(clock).first_edge,
                    stimulus.clock(clock).word(), failure),
        stimulus_(stimulus) {}

  [[nodiscard]] std::uint64_t words() const { return words_; }

 private:
  void on_rise() override {
    model_.drive(clock_, stimulus_.next_word(clock_));
    model_.rise(clock_);
    ++words_;
  }

  Stimulus& stimulus_;
  std::uint64_t words_ = 0;
};

}  // namespace ibscope::sim
