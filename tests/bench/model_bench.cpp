// The reference model on the smallest packets, beside the RTL simulation, in one run.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "bench/bench.hpp"
#include "ibscope/error.hpp"
#include "infiniband/bench/rtl.hpp"
#include "model/model_device.hpp"
#include "traffic/generator.hpp"

namespace ibscope::sim {
namespace {

constexpr int kRounds = 5;
constexpr std::uint64_t kModelPackets = 1'000'000;
constexpr std::uint64_t kRtlPackets = 50'000;
constexpr double kTarget = 10e6;
const LinkOptions kLink{.timing = Timing::kPacked};

// Packets per second of CPU time: timing, CRC checks, the trigger, the recorder and reading.
double speed(bool rtl, const std::vector<Packet>& packets, const device::Settings& settings) {
  auto source = std::make_unique<PacketList>(packets);
  const PacketSourceFactory open = [&source] { return std::move(source); };
  const auto device =
      rtl ? device::open_engine(
                std::make_shared<Bench>(
                    BenchOptions{}, infiniband::rtl(kLink.speed, transmit_packets(kLink, 1, open))),
                "sim")
          : open_model(ideal_link(kLink, open));
  device->configure(settings);
  const std::clock_t start = std::clock();
  device->arm();
  for (Record record; device->read(record) != device::Read::kEnd;) {
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (device->status().recorded != packets.size()) throw IoError("packets were lost");
  return static_cast<double>(packets.size()) / seconds;
}

bool measure(std::string_view name, const device::Settings& settings) {
  static const std::vector<Packet> kPackets = generate_all(stream_of(kModelPackets, 0));
  double best = 0;
  for (int round = 0; round < kRounds; ++round)
    best = std::max(best, speed(false, kPackets, settings));
  const double rtl = speed(true, {kPackets.begin(), kPackets.begin() + kRtlPackets}, settings);
  fmt::print("{:<36}{:>10.1f}{:>10.2f}\n", name, best / 1e6, rtl / 1e6);
  return best >= kTarget;
}

}  // namespace
}  // namespace ibscope::sim

int main() try {
  using namespace ibscope;
  const auto waiting_for = [](const char* text) {
    return device::Settings{.mode = hw::Mode::kEvent,
                            .buffer_bytes = 1 << 16,
                            .trigger = trigger::Program::parse(text)};
  };
  fmt::print("{:<36}{:>10}{:>10}\n", "Million 26-byte packets per second", "model", "RTL");
  bool met = sim::measure("stream", {});
  met &=
      sim::measure("waiting for one expression", waiting_for("bth.opcode == 17 and lrh.slid == 4"));
  met &=
      sim::measure("a step on every second packet", waiting_for("dir == 0 then nak within 10ns"));
  if (!met) fmt::print("MISSED: the model is below 10 million packets a second\n");
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
