#include "bench/speculation.hpp"

#include <cstring>
#include <utility>

namespace ibscope::sim {

// The time is the last field of front_end_ctrl_t, and so has the lowest bits.
void CtrlPredictor::advance(std::uint64_t step_ns) {
  hw::Uint128 carry =
      (hw::Uint128{std::exchange(taken_step_ns_, step_ns)} << hw::kTimeFractionBits) + period_;
  for (EData& word : ctrl_.m_storage) {
    carry += word;
    word = static_cast<EData>(carry);
    carry >>= VL_EDATASIZE;
  }
}

void Speculation::run_cycle(FrontEndModel& front_end, const LinkTape& tape, std::size_t cycle) {
  front_end.ctrl_i = cycles_[cycle].ctrl;
  for (const LinkEdge& edge : tape.edges(cycle)) {
    front_end.lanes->show(edge.dir, edge.word);
    front_end.pulse(front_end.lanes->clock_pin(edge.dir));
  }
  front_end.settle();
  std::memcpy(&cycles_[cycle].streams, front_end.streams_o.data(), sizeof(Streams));
  front_end.pulse(front_end.clk_i);
}

void Speculation::run(FrontEndModel& front_end, const LinkTape& tape, CtrlPredictor& predictor) {
  if (tape.cycles() == 0) return;
  // An assertion that fails is noted in the thread's current context.
  if (VerilatedContext* const own = front_end.rtl->contextp(); Verilated::threadContextp() != own)
    Verilated::threadContextp(own);
  start_.save(front_end.save);
  cycles_.resize(tape.cycles());
  CtrlPredictor local = predictor;
  for (std::size_t cycle = 0; cycle < tape.cycles(); ++cycle) {
    cycles_[cycle].ctrl = local.ctrl();
    run_cycle(front_end, tape, cycle);
    local.advance(tape.step_ns(cycle));
  }
  predictor = local;
}

void Speculation::roll_back(FrontEndModel& front_end, const LinkTape& tape, std::size_t cycle) {
  // A checkpoint includes the context, which the core shares. A failed assertion must stay known.
  VerilatedContext& context = *front_end.rtl->contextp();
  const bool has_failed = context.gotError();
  start_.restore(front_end.restore);
  context.gotError(has_failed);
  front_end.just_risen = &front_end.clk_i;
  for (std::size_t again = 0; again < cycle; ++again) run_cycle(front_end, tape, again);
}

}  // namespace ibscope::sim
