#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <vector>

#include "bench/lane_replay.hpp"

namespace ibscope::sim {

// What a link does in some cycles of the core clock, recorded ahead of time. A cycle begins just
// after a rising edge of that clock.
class LinkTape {
 public:
  static constexpr std::size_t kMostCycles = 1024;

  // Runs the replay from the cycle that begins at `now`, until the tape is full or the replay needs
  // the core. What the replay throws ends the tape too, and is kept.
  void record(LaneReplay& replay, Femtoseconds now);
  void clear();

  [[nodiscard]] std::size_t cycles() const { return cycles_.size(); }
  // Whether another tape can follow it.
  [[nodiscard]] bool goes_on() const { return cycles() == kMostCycles && !failure_; }
  [[nodiscard]] const std::exception_ptr& failure() const { return failure_; }

  [[nodiscard]] std::uint64_t step_ns(std::size_t cycle) const { return cycles_[cycle].step_ns; }
  [[nodiscard]] std::span<const LinkEdge> edges(std::size_t cycle) const {
    return std::span(edges_).subspan(cycles_[cycle].first_edge, cycles_[cycle].edges);
  }

 private:
  struct Cycle {
    std::uint64_t step_ns;
    std::uint32_t first_edge;
    std::uint32_t edges;
  };

  std::vector<Cycle> cycles_;
  std::vector<LinkEdge> edges_;
  std::exception_ptr failure_;
};

}  // namespace ibscope::sim
