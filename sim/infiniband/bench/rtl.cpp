#include "infiniband/bench/rtl.hpp"

#include <Vib_front_end.h>

#include <utility>

#include "bench/front_end_model.hpp"
#include "bench/lane_replay.hpp"

namespace ibscope::infiniband {
namespace {

class Transceivers final : public sim::LaneReplay {
 public:
  Transceivers(const sim::Fixture& fixture, Vib_front_end& rtl, const sim::LinkSpeed& speed,
               std::shared_ptr<sim::Stimulus> lanes)
      : LaneReplay(fixture, sim::core_period(speed), {&rtl.rx0_clk_i, &rtl.rx1_clk_i},
                   std::move(lanes)),
        rtl_(rtl) {
    show(0, {});
    show(1, {});
  }

 private:
  void show(std::size_t dir, const sim::LaneWord& word) override;

  Vib_front_end& rtl_;
};

// Four lanes of 40 bits go into Verilator's five words of 32.
void Transceivers::show(std::size_t dir, const sim::LaneWord& word) {
  auto& bits = dir == 0 ? rtl_.rx0_bits_i : rtl_.rx1_bits_i;
  const auto [a, b, c, d] = word.bits;
  bits[0] = static_cast<EData>(a);
  bits[1] = static_cast<EData>(a >> 32 | b << 8);
  bits[2] = static_cast<EData>(b >> 24 | c << 16);
  bits[3] = static_cast<EData>(c >> 16 | d << 24);
  bits[4] = static_cast<EData>(d >> 8);
  (dir == 0 ? rtl_.rx0_signal_i : rtl_.rx1_signal_i) = word.signal;
}

}  // namespace

sim::FrontEndRtl rtl(const sim::LinkSpeed& speed, const std::shared_ptr<sim::Stimulus>& lanes) {
  return sim::verilated<Vib_front_end, Transceivers>(speed, lanes);
}

}  // namespace ibscope::infiniband
