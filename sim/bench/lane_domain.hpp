#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "bench/engine_model.hpp"
#include "bench/link_tape.hpp"
#include "bench/speculation.hpp"
#include "bench/worker.hpp"

namespace ibscope::sim {

// Runs a link with clocks of its own, and the front end on it, beside the core. It has three ways:
//
//   live         The link makes each cycle's words in that cycle.
//   from tape    The link runs ahead onto tapes, for as long as it needs nothing from the core.
//   speculating  The front end runs through those tapes ahead too, on a second thread.
//
// How far the link is ahead depends on simulated time alone, so a second thread changes no result.
class LaneDomain {
 public:
  LaneDomain(EngineModel& model, const BenchOptions& options);

  // After each rising edge of the core clock, in this order. The first gives the core the time
  // step, the front panel and the stop. The second runs the link up to the next edge.
  void drive(Femtoseconds now, bool recording);
  void run_until(Femtoseconds next_edge);

  // The run is over. What is on tape still reaches the front end.
  void halt();
  // While it is held, the link records no further tape. A run can start only once the last has
  // passed through the front end.
  void hold(bool held) { is_held_ = held; }
  [[nodiscard]] bool is_played_out() const { return playing_ == nullptr && flush_cycles_ == 0; }
  // Waits until the second thread no longer uses the link, or the source of its traffic.
  void wait_for_link() { worker_.wait(last_recording_); }

  [[nodiscard]] std::uint64_t edges() const { return edges_; }
  [[nodiscard]] std::uint64_t cycles_run_ahead() const { return cycles_run_ahead_; }
  [[nodiscard]] std::uint64_t rollbacks() const { return rollbacks_; }

 private:
  // One is played while the others are made.
  static constexpr std::size_t kSlots = 3;

  struct alignas(VL_CACHE_LINE_BYTES) Slot {
    LinkTape tape;
    Speculation speculation;
    Worker::Ticket ready = 0;  // The task that completes it
  };

  Slot& slot(std::uint64_t number) { return slots_[number % kSlots]; }
  void begin_tapes(Femtoseconds now);
  void next_tape(bool recording);
  void play(bool recording);
  void order_tape();
  void order_speculation(Slot& next);
  void stop_speculating();

  EngineModel& model_;
  FrontEndModel& front_end_;
  LaneReplay& replay_;
  const bool has_second_thread_;

  std::vector<LinkEdge> live_edges_;
  std::uint64_t calm_cycles_ = 0;   // Live ones since the link last needed the core
  std::uint64_t flush_cycles_ = 0;  // Until the last tape's words have left the front end
  bool is_held_ = false;

  std::array<Slot, kSlots> slots_;
  Slot* playing_ = nullptr;
  std::size_t cycle_ = 0;      // The present one, in its tape
  std::uint64_t played_ = 0;   // Tapes before that one, since the link was last live
  std::uint64_t ordered_ = 0;  // Tapes since then, including those that are not made yet
  Femtoseconds tapes_began_ = 0;
  Worker::Ticket last_recording_ = 0;

  bool is_speculating_ = false;
  CtrlPredictor predictor_;             // The second thread's
  std::uint64_t tapes_to_sit_out_ = 0;  // Before the next try
  std::uint64_t backoff_tapes_ = 1;     // What the next rollback makes of that

  std::uint64_t edges_ = 0;
  std::uint64_t cycles_run_ahead_ = 0;
  std::uint64_t rollbacks_ = 0;
  Worker worker_;  // It must end before all that its tasks use
};

}  // namespace ibscope::sim
