// Usage: axi_probe TRIGGER OUT.pcapng
//
// Runs axi_system with its probe, and saves what the probe records.
#include <Vsystem_with_probe.h>

#include <cstdio>
#include <exception>

#include "ibscope/device/verilator_host.hpp"
#include "ibscope/trace/save.hpp"

namespace {

void record(const char* trigger_file, const char* output) {
  Vsystem_with_probe top;
  top.clk = top.scope_clk = top.start = top.rst_n = 0;
  top.scope_rst = 1;
  // Here both clocks are the same. They need not be.
  ibscope::device::VerilatorHost host(top, [&top] {
    for (const int level : {1, 0}) {
      top.clk = top.scope_clk = level;
      top.eval();
    }
  });
  for (int i = 0; i < 16; ++i) host.cycle();
  top.scope_rst = 0;
  top.rst_n = 1;

  const auto probe = host.open();
  ibscope::device::Settings settings;
  settings.trigger = ibscope::trigger::Program::load(trigger_file, probe->info().description);
  settings.mode = ibscope::device::usual_mode(settings);
  probe->configure(settings);
  probe->arm();

  top.start = 1;
  while (top.done == 0) host.cycle();
  probe->stop();
  const ibscope::device::Status status = ibscope::trace::save(*probe, output);
  std::printf("%lu frames, %u trigger(s)\n", status.recorded, status.triggers);
}

}  // namespace

int main(int argc, char** argv) {
  Verilated::commandArgs(argc, argv);
  if (argc < 3) {
    std::fputs("usage: axi_probe TRIGGER OUT.pcapng\n", stderr);
    return 2;
  }
  try {
    record(argv[1], argv[2]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
