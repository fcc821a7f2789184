#pragma once

#include <array>
#include <memory>
#include <utility>

#include "bench/replay.hpp"
#include "link/stimulus.hpp"

namespace ibscope::sim {

// Each direction has a transceiver, which gives a word of raw bits with each edge of its own clock.
// The engine's time runs with the core clock, and steps only over long idle times.
class LaneReplay : public Replay {
 public:
  void start(Femtoseconds now) override;
  void halt() override { lanes_->halt(); }
  void drive(Femtoseconds now) override;
  [[nodiscard]] std::int64_t epoch_ns() const override { return lanes_->epoch_ns(); }

  [[nodiscard]] std::vector<FrontEndClock> clocks() const override;
  void drive_before(std::size_t dir) override { show(dir, lanes_->next_word(dir)); }

 protected:
  LaneReplay(const Fixture& fixture, std::uint16_t core_period,
             std::array<CData*, hw::kDirections> clock_pins, std::shared_ptr<Stimulus> lanes)
      : Replay(fixture, core_period), clock_pins_(clock_pins), lanes_(std::move(lanes)) {}

  // Puts the word on the front end's inputs.
  virtual void show(std::size_t dir, const LaneWord& word) = 0;

 private:
  std::array<CData*, hw::kDirections> clock_pins_;
  std::shared_ptr<Stimulus> lanes_;
  Femtoseconds armed_ = 0;
  std::uint64_t stepped_ns_ = 0;
};

}  // namespace ibscope::sim
