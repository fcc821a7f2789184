#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "bench/front_end_model.hpp"

class VSmallCore;
class VWideCore;

namespace ibscope::trace {
class OutputFile;
}

namespace ibscope::sim {

// A BusEngine made of two Verilated models, the core and a front end. It wires them as a top level
// does, and gives the same outputs in every cycle. Everything reaches them through their ports.
//
// A cycle of the core clock is settle() and then rise(). An edge of a link's clock evaluates only
// the front end.
class EngineModel {
 public:
  EngineModel(const BenchOptions& options, const FrontEndRtl& front_end);
  EngineModel(const EngineModel&) = delete;
  EngineModel& operator=(const EngineModel&) = delete;
  ~EngineModel();

  // Verilator has one current context. Call this before using a model that is not the only one.
  void select() { Verilated::threadContextp(&context_); }
  CorePins& pins() { return pins_; }
  FrontEndModel& front_end() { return *front_end_; }
  Replay& replay() { return *front_end_->replay; }

  // Lets the inputs that have changed pass through the logic of both models.
  void settle();
  // Of the core clock. Times matter only to the waves.
  void rise(Femtoseconds now);
  void rise(const LinkEdge& edge);

  // Between these two calls, settle() and rise() leave the front end alone, and the caller gives
  // the core its streams. Both belong just after a rising edge of the core clock.
  void part() { is_joined_ = false; }
  void join();

  // With waves, the caller dumps after each rising edge of the core clock, once it has set the
  // inputs.
  [[nodiscard]] bool has_waves() const { return waves_ != nullptr; }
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
  void rise_in_waves(CData& clock, Femtoseconds now, Femtoseconds period);
  void fall_before(Femtoseconds now);

  VerilatedContext context_;
  // One of these three is there.
  std::unique_ptr<VCore> full_core_;
  std::unique_ptr<VSmallCore> small_core_;
  std::unique_ptr<VWideCore> wide_core_;
  CorePins pins_;
  std::unique_ptr<FrontEndModel> front_end_;
  bool is_joined_ = true;

  std::unique_ptr<trace::OutputFile> waves_file_;
  std::unique_ptr<VerilatedFstC> waves_;
  std::uint64_t dumped_ps_ = 0;
  std::multimap<Femtoseconds, CData*> falls_;  // When the clocks that are high fall again
};

}  // namespace ibscope::sim
