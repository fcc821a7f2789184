#include <Vbus_engine.h>
#include <Vib_front_end.h>

#include "infiniband/bench/rtl.hpp"
#include "tops/whole_top.hpp"

namespace ibscope::testing {
namespace {

struct LanePins {
  using Top = Vbus_engine;
  using Rtl = Vib_front_end;

  static void copy_inputs(Top& top, const Rtl& rtl) {
    top.rx0_clk_i = rtl.rx0_clk_i;
    top.rx0_bits_i = rtl.rx0_bits_i;
    top.rx0_signal_i = rtl.rx0_signal_i;
    top.rx1_clk_i = rtl.rx1_clk_i;
    top.rx1_bits_i = rtl.rx1_bits_i;
    top.rx1_signal_i = rtl.rx1_signal_i;
  }
  static void compare_outputs(const Top& /*top*/, const Rtl& /*rtl*/) {}
};

Capture record_lanes(const sim::LinkOptions& link, const sim::TrafficOptions& traffic,
                     const device::Settings& settings) {
  const auto open = [traffic] { return sim::generate_traffic(traffic); };
  return record_on_a_busy_board(
      beside_whole_top<LanePins>(infiniband::rtl(link.speed, sim::transmit_packets(link, 1, open))),
      settings);
}

TEST(WholeTop, InfinibandWithIdleTimeAndLanesThatTheHostReverses) {
  sim::LinkOptions link{.training = false};
  link.directions[1].reversed = true;
  device::Settings settings;
  settings.lanes[1] = {.reversed = true, .force_order = true};
  sim::TrafficOptions traffic = varied_traffic(1, 40);
  traffic.load = 0.01;
  const Capture capture = record_lanes(link, traffic, settings);
  EXPECT_EQ(capture.packets().size(), traffic.packets);
  EXPECT_TRUE(capture.trigger());
}

// Link packets come faster than the engine takes them, so it has to hold the receivers back.
TEST(WholeTop, InfinibandOverloaded) {
  sim::TrafficOptions traffic = sim::stream_of(12'000, 0);
  traffic.weights[sim::kCredit] = 200;
  const Capture capture = record_lanes({.timing = sim::Timing::kFlood}, traffic, {.codes = true});
  EXPECT_GT(capture.packets().size(), 1000U);
  EXPECT_GT(capture.lost(), 0U);
  EXPECT_TRUE(capture.trigger());
}

}  // namespace
}  // namespace ibscope::testing
