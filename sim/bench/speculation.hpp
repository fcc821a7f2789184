#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "bench/checkpoint.hpp"
#include "bench/front_end_model.hpp"
#include "bench/link_tape.hpp"

namespace ibscope::sim {

using Ctrl = std::remove_reference_t<decltype(FrontEndModel::ctrl_i)>;
using Streams =
    std::array<std::uint8_t, sizeof(std::remove_reference_t<decltype(VCore::streams_i)>)>;

// Guesses what the core will tell the front end: that its time goes on, and all else stays as it
// is. A wrong guess costs only speed.
class CtrlPredictor {
 public:
  CtrlPredictor() = default;
  // From the core's pins just after a rising edge, before the next time step is put on them.
  explicit CtrlPredictor(const CorePins& core)
      : ctrl_(core.front_end_ctrl_o), period_(core.period_i), taken_step_ns_(core.time_step_ns_i) {}

  [[nodiscard]] const Ctrl& ctrl() const { return ctrl_; }
  // Goes to the next cycle. The core gets this step in the present one.
  void advance(std::uint64_t step_ns);

 private:
  Ctrl ctrl_{};
  std::uint16_t period_ = 0;
  std::uint64_t taken_step_ns_ = 0;  // The core has it in a register, and adds it at the next edge
};

// The front end's run through one tape without the core, and what it takes to undo that.
class Speculation {
 public:
  void run(FrontEndModel& front_end, const LinkTape& tape, CtrlPredictor& predictor);

  // Whether the front end was given this in that cycle. Its outputs are right up to the first cycle
  // in which the core says something else.
  [[nodiscard]] bool assumed(std::size_t cycle, const Ctrl& ctrl) const {
    return !(cycles_[cycle].ctrl != ctrl);
  }
  // Just before the edge that ends the cycle.
  [[nodiscard]] const Streams& streams(std::size_t cycle) const { return cycles_[cycle].streams; }
  // Another core has written the cycle's results, so they take long to fetch.
  void prefetch(std::size_t cycle) const {
    if (cycle >= cycles_.size()) return;
    for (std::size_t at = 0; at < sizeof(Cycle); at += VL_CACHE_LINE_BYTES)
      __builtin_prefetch(reinterpret_cast<const char*>(&cycles_[cycle]) + at);
  }

  // Takes the front end back to where it was when that cycle began.
  void roll_back(FrontEndModel& front_end, const LinkTape& tape, std::size_t cycle);

 private:
  struct Cycle {
    Ctrl ctrl;
    Streams streams;
  };

  void run_cycle(FrontEndModel& front_end, const LinkTape& tape, std::size_t cycle);

  Checkpoint start_;
  std::vector<Cycle> cycles_;
};

}  // namespace ibscope::sim
