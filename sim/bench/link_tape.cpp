#include "bench/link_tape.hpp"

namespace ibscope::sim {

void LinkTape::clear() {
  cycles_.clear();
  edges_.clear();
  failure_ = nullptr;
}

void LinkTape::record(LaneReplay& replay, Femtoseconds now) {
  clear();
  const Femtoseconds period = replay.core_period();
  for (; cycles() < kMostCycles && !failure_ && !replay.needs_core(now); now += period) {
    const std::uint64_t step_ns = replay.drive_alone(now);
    const auto first = static_cast<std::uint32_t>(edges_.size());
    try {
      replay.add_edges(now + period, edges_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    cycles_.push_back({step_ns, first, static_cast<std::uint32_t>(edges_.size()) - first});
  }
}

}  // namespace ibscope::sim
