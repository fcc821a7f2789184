#include "infiniband/bench/rtl.hpp"

#include <Vib_front_end.h>

#include <algorithm>
#include <utility>

#include "bench/front_end_model.hpp"

namespace ibscope::infiniband {
namespace {

using sim::Femtoseconds;

// Each direction has a transceiver, which gives a word of raw bits with each edge of its own clock.
// The engine's time runs with the core clock, and steps only over long idle times.
class LaneReplay final : public sim::Replay {
 public:
  LaneReplay(const sim::Fixture& fixture, Vib_front_end& rtl, const sim::LinkSpeed& speed,
             std::shared_ptr<sim::Stimulus> lanes)
      : Replay(fixture, sim::core_period(speed)), rtl_(rtl), lanes_(std::move(lanes)) {
    show(0, {});
    show(1, {});
  }

  void start(Femtoseconds now) override {
    armed_ = now;
    stepped_ns_ = 0;
    rewind_panel();
    lanes_->start(now);
  }
  void halt() override { lanes_->halt(); }
  void drive(Femtoseconds now) override;
  [[nodiscard]] std::int64_t epoch_ns() const override { return lanes_->epoch_ns(); }

  [[nodiscard]] std::vector<sim::FrontEndClock> clocks() const override {
    return {{rtl_.rx0_clk_i, lanes_->clock(0).first_edge, lanes_->clock(0).word()},
            {rtl_.rx1_clk_i, lanes_->clock(1).first_edge, lanes_->clock(1).word()}};
  }
  void drive_before(std::size_t dir) override { show(dir, lanes_->next_word(dir)); }

 private:
  void show(std::size_t dir, const sim::LaneWord& word);

  Vib_front_end& rtl_;
  std::shared_ptr<sim::Stimulus> lanes_;
  Femtoseconds armed_ = 0;
  std::uint64_t stepped_ns_ = 0;
};

// Four lanes of 40 bits go into Verilator's five words of 32.
void LaneReplay::show(std::size_t dir, const sim::LaneWord& word) {
  auto& bits = dir == 0 ? rtl_.rx0_bits_i : rtl_.rx1_bits_i;
  const auto [a, b, c, d] = word.bits;
  bits[0] = static_cast<EData>(a);
  bits[1] = static_cast<EData>(a >> 32 | b << 8);
  bits[2] = static_cast<EData>(b >> 24 | c << 16);
  bits[3] = static_cast<EData>(c >> 16 | d << 24);
  bits[4] = static_cast<EData>(d >> 8);
  (dir == 0 ? rtl_.rx0_signal_i : rtl_.rx1_signal_i) = word.signal;
}

void LaneReplay::drive(Femtoseconds now) {
  core_.time_step_ns_i = 0;
  const std::uint64_t engine_ns =
      static_cast<std::uint64_t>((now - armed_) / sim::kNanosecond) + stepped_ns_;
  const bool has_ended = lanes_->finished(now);
  if (has_ended && stop_is_due(engine_ns)) core_.stop_i = 1;
  unsettled_cycles_ -= unsettled_cycles_ != 0;
  if (release_panel()) return;

  // Idle time is skipped as far as the next deadline of a timer, or the next change of the panel.
  const std::uint64_t until_ns = std::min<std::uint64_t>(core_.wake_ns_o, next_change_ns());
  if (engine_ns >= next_change_ns()) make_change();
  if (unsettled_cycles_ != 0 || engine_ns >= until_ns) return;
  if (has_ended && (core_.stop_i != 0 || until_ns == UINT64_MAX)) return;
  core_.time_step_ns_i = lanes_->skip_idle(now, until_ns - engine_ns);
  stepped_ns_ += core_.time_step_ns_i;
}

}  // namespace

sim::FrontEndRtl rtl(const sim::LinkSpeed& speed, const std::shared_ptr<sim::Stimulus>& lanes) {
  return sim::verilated<Vib_front_end, LaneReplay>(speed, lanes);
}

}  // namespace ibscope::infiniband
