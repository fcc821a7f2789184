// Plays a bus into the top that is generated from player.toml, and saves what it records.
// Usage: player BUS_PERIOD ENGINE_PERIOD OUT.pcapng [TRIGGER] < CYCLES
//
// Each line of the input has the signals of one cycle, in hex. The periods only set how the two
// clocks interleave.
#include <Vplayer_probe.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <string>

#include "ibscope/device/verilator_host.hpp"
#include "ibscope/trace/save.hpp"

namespace {

// A signal of over 64 bits comes in words of that size, the lowest first.
template <typename Signal>
bool read_signal(Signal& signal) {
  std::array<std::uint64_t, (sizeof signal + 7) / 8> words{};
  for (std::uint64_t& word : words) std::cin >> std::hex >> word;
  if (std::cin) std::memcpy(static_cast<void*>(&signal), words.data(), sizeof signal);
  return !std::cin.fail();
}

class Player {
 public:
  Player(long bus_period, long engine_period)
      : bus_period_(bus_period), engine_period_(engine_period) {
    top.clk = top.scope_clk = top.scope_trigger_in = top.scope_ext = 0;
    top.scope_rst = top.rst = 1;
  }

  void run_engine_cycle() {
    for (engine_edge_ += engine_period_; bus_edge_ < engine_edge_; bus_edge_ += bus_period_) {
      if (plays) read_cycle();
      pulse(top.clk);
    }
    pulse(top.scope_clk);
  }

  Vplayer_probe top;
  bool plays = false;

 private:
  void pulse(CData& clock) {
    for (const int level : {0, 1}) {
      clock = level;
      top.eval();
    }
  }

  void read_cycle() {
    const auto read = [](auto&... signals) { return (read_signal(signals) && ...); };
    plays = read(top.rst, top.valid, top.id, top.addr, top.tvalid, top.tdata, top.tkeep, top.tlast);
    if (!plays) top.valid = top.tvalid = 0;
  }

  long bus_period_;
  long engine_period_;
  long bus_edge_ = 0;
  long engine_edge_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  Verilated::randReset(2);
  Verilated::randSeed(std::stoi(argv[1]) + std::stoi(argv[2]));
  Player player(std::stol(argv[1]), std::stol(argv[2]));
  ibscope::device::VerilatorHost host(player.top, [&player] { player.run_engine_cycle(); });
  // Until the reset has taken effect, the random values break the RTL's assertions.
  Verilated::assertOn(false);
  for (int i = 0; i < 64; ++i) host.cycle();
  player.top.scope_rst = 0;
  Verilated::assertOn(true);

  const auto probe = host.open();
  ibscope::device::Settings settings;
  if (argc > 4)
    settings.trigger = ibscope::trigger::Program::parse(argv[4], "", probe->info().description);
  settings.mode = ibscope::device::usual_mode(settings);
  probe->configure(settings);
  probe->arm();
  for (player.plays = true; player.plays;) host.cycle();
  probe->stop();
  std::printf("%lu\n", ibscope::trace::save(*probe, argv[3]).lost);
}
