#include "ethernet/bench/rtl.hpp"

#include <Veth_front_end.h>

#include <utility>

#include "bench/front_end_model.hpp"
#include "bench/lane_replay.hpp"

namespace ibscope::ethernet {
namespace {

class Transceivers final : public sim::LaneReplay {
 public:
  Transceivers(const sim::Fixture& fixture, Veth_front_end& rtl, Speed speed,
               std::shared_ptr<sim::Stimulus> lanes)
      : LaneReplay(fixture, speed.core_period(), {&rtl.rx0_clk_i, &rtl.rx1_clk_i},
                   std::move(lanes)),
        rtl_(rtl) {
    rtl.speed_i = speed.number;
    show(0, {});
    show(1, {});
  }

 private:
  void show(std::size_t dir, const sim::LaneWord& word) override {
    auto& bits = dir == 0 ? rtl_.rx0_bits_i : rtl_.rx1_bits_i;
    for (std::size_t i = 0; i < word.bits.size(); ++i) bits[i] = static_cast<EData>(word.bits[i]);
    (dir == 0 ? rtl_.rx0_signal_i : rtl_.rx1_signal_i) = static_cast<CData>(word.signal);
  }

  Veth_front_end& rtl_;
};

}  // namespace

sim::FrontEndRtl rtl(Speed speed, const std::shared_ptr<sim::Stimulus>& lanes) {
  return sim::verilated<Veth_front_end, Transceivers>(speed, lanes);
}

}  // namespace ibscope::ethernet
