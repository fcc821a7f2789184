#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "bench/engine_pins.hpp"
#include "bench/options.hpp"
#include "link/stimulus.hpp"

class VBusEngineSmall;
class VBusEngineUpli;

namespace ibscope::trace {
class OutputFile;
}

namespace ibscope::sim {

enum Clock : std::uint8_t { kLinkClock0, kLinkClock1, kCoreClock };

// The Verilated BusEngine. Everything reaches it through its ports.
class EngineModel {
 public:
  // Flops and memories start with values drawn from the seed. `waves` is an FST file, or empty.
  EngineModel(std::uint64_t seed, const std::string& waves, Build build = Build::kFull);
  EngineModel(const EngineModel&) = delete;
  EngineModel& operator=(const EngineModel&) = delete;
  ~EngineModel();

  // Verilator has one current context. Call this before using a model that is not the only one.
  void select() { Verilated::threadContextp(&context_); }
  EnginePins& pins() { return pins_; }
  void drive(Clock link, const LaneWord& word);

  // Nothing in the design acts on a falling edge. Without waves, a clock falls unseen, along with
  // the next rising edge of another.
  void rise(Clock clock) {
    if ((seen_low_ >> clock & 1) == 0) eval();
    pin(clock) = 1;
    eval();
    seen_low_ = ~(1U << clock);
    if (!waves_) pin(clock) = 0;
  }
  // With waves, the caller makes each clock fall, and dumps after every edge.
  void fall(Clock clock);
  void dump(Femtoseconds now);
  [[nodiscard]] bool has_waves() const { return waves_ != nullptr; }
  // Gives the waves their name. Without this call, they are thrown away. Unless `replace` is set,
  // a file of that name stays, and they keep the suffix .partial.
  void save_waves(bool replace);

  // The design's assertions mean nothing until it has been reset.
  void enable_assertions() { context_.assertOn(true); }
  [[nodiscard]] bool assertion_failed() const { return context_.gotError(); }

 private:
  EnginePins create(std::uint64_t seed, Build build, bool traced);
  void eval() { full_ ? full_->eval() : eval_other(); }
  void eval_other();
  CData& pin(Clock clock) {
    return clock == kCoreClock    ? pins_.clk_i
           : clock == kLinkClock0 ? pins_.rx0_clk_i
                                  : pins_.rx1_clk_i;
  }

  VerilatedContext context_;
  std::unique_ptr<VBusEngine> full_;
  std::unique_ptr<VBusEngineSmall> small_;
  std::unique_ptr<VBusEngineUpli> upli_;
  EnginePins pins_;
  unsigned seen_low_ = 0;
  std::unique_ptr<trace::OutputFile> waves_file_;
  std::unique_ptr<VerilatedFstC> waves_;
  std::uint64_t dumped_ps_ = 0;
};

}  // namespace ibscope::sim
