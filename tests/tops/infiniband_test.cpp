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

sim::FrontEndRtl receivers(const sim::LinkOptions& link, const Packets& packets) {
  const auto open = [packets] { return std::make_unique<sim::PacketList>(packets); };
  return infiniband::rtl(link.speed, sim::transmit_packets(link, 1, open));
}

Capture record_lanes(const sim::LinkOptions& link, const sim::TrafficOptions& traffic,
                     const device::Settings& settings) {
  return record_on_a_busy_board(beside_whole_top<LanePins>(receivers(link, generate_all(traffic))),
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

// The first run is stopped. The second has time steps, and then a flood that overloads the engine.
TEST(WholeTop, TheBenchOnTwoThreadsGivesItsRecords) {
  sim::TrafficOptions light = varied_traffic(1, 250);
  light.load = 0.01;
  sim::TrafficOptions flood = sim::stream_of(5'000, 0);
  flood.weights[sim::kCredit] = 200;
  Packets packets = generate_all(light);
  for (Packet& packet : generate_all(flood)) {
    packet.dir = packets.size() % 2;
    packets.push_back(std::move(packet));
  }

  std::shared_ptr<sim::Bench> bench;
  const auto two_runs = [&bench](const sim::FrontEndRtl& front_end, unsigned threads) {
    sim::BenchOptions board = busy_board();
    board.bus = {};
    board.threads = threads;
    bench = std::make_shared<sim::Bench>(board, front_end);
    const auto device = configured(bench, {.codes = true});
    device->arm();
    bench->run_cycles(2'700);
    device->stop();
    Capture stopped = drain(*device);
    device->arm();
    return std::array{std::move(stopped), drain(*device)};
  };
  const auto whole = two_runs(beside_whole_top<LanePins>(receivers({}, packets)), 1);
  const std::uint64_t cycles = bench->core_cycles();
  const auto threaded = two_runs(receivers({}, packets), 2);

  EXPECT_EQ(bench->core_cycles(), cycles);
  EXPECT_TRUE(threaded[0].records == whole[0].records);
  EXPECT_TRUE(threaded[1].records == whole[1].records);
  EXPECT_EQ(whole[0].status.stop_reason, hw::StopReason::kCommand);
  EXPECT_GT(whole[1].lost(), 0U);
  EXPECT_GT(bench->cycles_run_ahead(), 1'000U);
  EXPECT_GE(bench->rollbacks(), 2U);
}

}  // namespace
}  // namespace ibscope::testing
