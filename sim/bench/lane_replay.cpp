#include "bench/lane_replay.hpp"

namespace ibscope::sim {

LaneReplay::LaneReplay(const Fixture& fixture, std::uint16_t core_period,
                       std::array<CData*, hw::kDirections> clock_pins,
                       std::shared_ptr<Stimulus> lanes)
    : LinkReplay(fixture, core_period, lanes), clock_pins_(clock_pins), lanes_(std::move(lanes)) {
  for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
    *clock_pins_[dir] = 0;
    clock_periods_[dir] = lanes_->clock(dir).word();
    next_edges_[dir] = lanes_->clock(dir).first_edge;
  }
}

void LaneReplay::add_edges(Femtoseconds until, std::vector<LinkEdge>& edges) {
  for (;;) {
    const std::size_t dir = next_edges_[1] < next_edges_[0] ? 1 : 0;
    const Femtoseconds time = next_edges_[dir];
    if (time > until) return;
    next_edges_[dir] += clock_periods_[dir];
    edges.push_back({time, dir, lanes_->next_word(dir)});
  }
}

}  // namespace ibscope::sim
