#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "bench/link_replay.hpp"
#include "link/stimulus.hpp"

namespace ibscope::sim {

// A rising edge of one direction's clock, and the word that comes with it.
struct LinkEdge {
  Femtoseconds time = 0;
  std::size_t dir = 0;
  LaneWord word;
};

// Each direction has a transceiver, which gives a word of raw bits with each edge of its own clock.
class LaneReplay : public LinkReplay {
 public:
  // Appends the edges up to that time that it has not given yet. The clocks run between runs too.
  void add_edges(Femtoseconds until, std::vector<LinkEdge>& edges);
  [[nodiscard]] bool may_block() const { return lanes_->may_block; }

  // Puts the word on the front end's inputs. It may run on another thread than the rest.
  virtual void show(std::size_t dir, const LaneWord& word) = 0;
  [[nodiscard]] CData& clock_pin(std::size_t dir) const { return *clock_pins_[dir]; }
  [[nodiscard]] Femtoseconds clock_period(std::size_t dir) const { return clock_periods_[dir]; }

 protected:
  LaneReplay(const Fixture& fixture, std::uint16_t core_period,
             std::array<CData*, hw::kDirections> clock_pins, std::shared_ptr<Stimulus> lanes);

 private:
  std::array<CData*, hw::kDirections> clock_pins_;
  std::shared_ptr<Stimulus> lanes_;
  std::array<Femtoseconds, hw::kDirections> clock_periods_{};
  std::array<Femtoseconds, hw::kDirections> next_edges_{};
};

}  // namespace ibscope::sim
