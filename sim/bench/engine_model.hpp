#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/front_end_model.hpp"

class VSmallCore;
class VWideCore;

namespace ibscope::trace {
class OutputFile;
}

namespace ibscope::sim {

// The core clock, or one more than the place of a clock in Replay::clocks().
using Clock = std::size_t;
inline constexpr Clock kCoreClock = 0;

// A BusEngine made of two Verilated models, the core and a front end. It wires them as a top level
// does, and gives the same outputs in every cycle. Everything reaches them through their ports.
//
// A cycle of the core clock is settle() and then rise(kCoreClock). An edge of another clock
// evaluates only the front end.
class EngineModel {
 public:
  EngineModel(const BenchOptions& options, const FrontEndRtl& front_end);
  EngineModel(const EngineModel&) = delete;
  EngineModel& operator=(const EngineModel&) = delete;
  ~EngineModel();

  // Verilator has one current context. Call this before using a model that is not the only one.
  void select() { Verilated::threadContextp(&context_); }
  CorePins& pins() { return pins_; }
  Replay& replay() { return *front_end_->replay; }

  // Lets the inputs that have changed pass through the logic of both models.
  void settle();
  // Nothing in the design acts on a falling edge. So without waves the clock falls again at once,
  // and the models see that whenever they are next evaluated.
  void rise(Clock clock);

  // With waves, the caller makes each clock fall, and dumps after every edge.
  [[nodiscard]] bool has_waves() const { return waves_ != nullptr; }
  void fall(Clock clock) { *clocks_[clock] = 0; }
  void dump(Femtoseconds now);
  // Gives the waves their name. Without this call, they are thrown away. Unless `replace` is set,
  // a file of that name stays, and they keep the suffix .partial.
  void save_waves(bool replace);

  // The design's assertions mean nothing until it has been reset.
  void enable_assertions() { context_.assertOn(true); }
  [[nodiscard]] bool assertion_failed() const { return context_.gotError(); }

 private:
  CorePins create_core(const BenchOptions& options, const FrontEndRtl& front_end);
  void open_waves(const std::string& path);
  void eval_core();

  VerilatedContext context_;
  // One of these three is there.
  std::unique_ptr<VCore> full_core_;
  std::unique_ptr<VSmallCore> small_core_;
  std::unique_ptr<VWideCore> wide_core_;
  CorePins pins_;
  std::unique_ptr<FrontEndModel> front_end_;
  std::vector<CData*> clocks_;  // The front end's pins
  // The clock that rose in the front end's last evaluation, if one did.
  std::optional<Clock> just_risen_;

  std::unique_ptr<trace::OutputFile> waves_file_;
  std::unique_ptr<VerilatedFstC> waves_;
  std::uint64_t dumped_ps_ = 0;
};

}  // namespace ibscope::sim
