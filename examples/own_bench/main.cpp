// Usage: ibscope trigger check --registers TRIGGER | own_bench
//
// Loads the trigger, counts from 0 to 999 on the probed bus, and prints the records.
#include <Vbus_probe.h>

#include <cstdio>
#include <cstring>
#include <vector>

#include "ibscope/hw.hpp"

namespace hw = ibscope::hw;

int main() {
  Vbus_probe probe;
  std::vector<hw::Uint128> granules;
  const auto cycle = [&] {
    for (const int level : {0, 1}) {
      probe.clk_i = level;
      probe.eval();
    }
    for (int i = 0; i < probe.count_o; ++i) {
      const auto* granule = &probe.granules_o[4 * (granules.size() % 4)];
      std::memcpy(&granules.emplace_back(), granule, hw::kGranuleBytes);
    }
  };
  const auto write = [&](unsigned address, unsigned value) {
    probe.write_i = 1;
    probe.address_i = address;
    probe.value_i = value;
    cycle();
    probe.write_i = 0;
  };

  probe.rst_i = 1;
  for (int i = 0; i < 8; ++i) cycle();
  probe.rst_i = 0;
  for (unsigned address = 0, value = 0; std::scanf("%x_%x", &address, &value) == 2;)
    write(address, value);
  write(hw::recorder::kAddress + hw::recorder::kCommand.offset,
        hw::RecorderCommand{.arm = true}.pack());
  for (int i = 0; i < 4; ++i) cycle();

  probe.valid_i = 1;
  for (probe.word_i = 0; probe.word_i < 1000; ++probe.word_i) cycle();
  probe.valid_i = 0;
  probe.stop_i = 1;
  while (probe.done_o == 0) cycle();

  for (std::size_t at = 0; at < granules.size();) {
    const auto header = hw::RecordHeader::unpack(granules[at++]);
    if (header.kind == hw::Kind::kDataPacket) {
      const unsigned word = __builtin_bswap32(static_cast<unsigned>(granules[at]));
      std::printf("%6lu ns  %u%s\n", header.time_ns, word, header.trigger ? "  trigger" : "");
    }
    at += (header.length + hw::kGranuleBytes - 1) / hw::kGranuleBytes;
  }
}
