// The library walking a ring that the RTL has filled, and turning it into pcapng, beside memcpy of
// as many bytes.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "bench/bench.hpp"
#include "ibscope/error.hpp"
#include "ibscope/trace/writer.hpp"
#include "infiniband/bench/rtl.hpp"
#include "traffic/generator.hpp"

namespace {

std::uint64_t allocations = 0;

}  // namespace

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* const memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace ibscope::sim {
namespace {

constexpr int kRounds = 3;
constexpr std::uint64_t kRingBytes = 16 << 20;
constexpr double kTarget = 0.7;

template <typename Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Tells where the ring is, and how long the register accesses took to simulate.
class WatchedBench final : public device::Transport {
 public:
  explicit WatchedBench(const TrafficOptions& traffic)
      : bench({}, infiniband::rtl({}, transmit_packets({.timing = Timing::kFlood}, 1, [traffic] {
                                    return generate_traffic(traffic);
                                  }))) {}

  std::uint32_t read(std::uint32_t address) override {
    std::uint32_t value = 0;
    simulating += seconds_of([&] { value = bench.read(address); });
    return value;
  }
  void write(std::uint32_t address, std::uint32_t value) override {
    simulating += seconds_of([&] { bench.write(address, value); });
  }
  void wait() override { bench.wait(); }
  std::int64_t epoch_ns() override { return bench.epoch_ns(); }
  device::Ring allocate_ring(std::uint64_t bytes, std::uint32_t segments) override {
    return ring = bench.allocate_ring(bytes, segments);
  }

  template <typename Work>
  double seconds_outside(Work work) {
    simulating = 0;
    const double all = seconds_of(work);
    return all - simulating;
  }

  double simulating = 0;
  Bench bench;
  device::Ring ring;
};

struct WritingTarget {
  double packets_per_second = 0;
  double bytes_per_second = 0;
};

void measure(std::string_view name, const TrafficOptions& traffic, const WritingTarget& target,
             std::vector<std::string>& misses) {
  const auto transport = std::make_shared<WatchedBench>(traffic);
  const auto device = device::open_engine(transport, "sim");
  device->configure({.mode = hw::Mode::kSnapshot, .buffer_bytes = kRingBytes});
  std::vector<std::uint8_t> copy(kRingBytes, 1);
  double walking = 1e9;
  double copying = 1e9;
  std::uint64_t packets = 0;
  std::uint64_t allocated = 0;
  for (int round = 0; round < kRounds; ++round) {
    device->arm();
    while (device->status().state != hw::RunState::kIdle) transport->bench.run_cycles(10'000);
    // Both start with the ring as warm in the caches as a first copy leaves it.
    const auto copy_ring = [&] {
      std::memcpy(copy.data(), transport->ring.memory.data(), kRingBytes);
    };
    copy_ring();
    copying = std::min(copying, seconds_of(copy_ring));
    packets = 0;
    allocated = allocations;
    walking = std::min(walking, transport->seconds_outside([&] {
      Record record;
      for (device::Read got{}; (got = device->read(record)) != device::Read::kEnd;)
        packets += got == device::Read::kRecord && record.is_packet();
    }));
    allocated = allocations - allocated;
    if (packets != device->status().recorded) throw IoError("packets were lost");
  }
  double writing = 1e9;
  for (int round = 0; round < kRounds; ++round) {
    device->arm();
    while (device->status().state != hw::RunState::kIdle) transport->bench.run_cycles(10'000);
    std::memcpy(copy.data(), transport->ring.memory.data(), kRingBytes);
    trace::OutputFile nowhere("/dev/null");
    trace::Writer writer(nowhere, "{}");
    writing = std::min(writing, transport->seconds_outside([&] {
      Record record;
      for (device::Read got{}; (got = device->read(record)) != device::Read::kEnd;) {
        if (got == device::Read::kRecord) writer.write(record);
      }
    }));
  }
  const double packets_per_second = static_cast<double>(packets) / writing;
  fmt::print("{:<16}{:>10.1f}{:>13.1f}{:>7.0f}%{:>13}{:>14.1f}{:>14.1f}\n", name,
             kRingBytes / walking / 1e9, kRingBytes / copying / 1e9, 100 * copying / walking,
             allocated, kRingBytes / writing / 1e9, packets_per_second / 1e6);
  if (packets_per_second < target.packets_per_second ||
      kRingBytes / writing < std::min(target.bytes_per_second, kTarget * kRingBytes / copying))
    misses.push_back(fmt::format("{}: writing pcapng is below its target", name));
  if (copying / walking < kTarget)
    misses.push_back(fmt::format("{}: the walk is below {:.0f}% of memcpy", name, 100 * kTarget));
  // The simulation behind the few register accesses allocates; the records must not.
  if (allocated >= 100) misses.push_back(fmt::format("{}: the walk allocates", name));
}

}  // namespace
}  // namespace ibscope::sim

int main() try {
  using namespace ibscope::sim;
  fmt::print("{:<16}{:>10}{:>13}{:>8}{:>13}{:>14}{:>14}\n", "Packets", "Walk, GB/s", "memcpy, GB/s",
             "Share", "Allocations", "pcapng, GB/s", "M packets/s");
  std::vector<std::string> misses;
  measure("26 bytes", stream_of(UINT64_MAX, 0), {.packets_per_second = 20e6}, misses);
  measure("the default mix", {.packets = UINT64_MAX}, {}, misses);
  measure("4 KiB", stream_of(UINT64_MAX, 4096), {.bytes_per_second = 8e9}, misses);
  for (const std::string& miss : misses) fmt::print("MISSED: {}\n", miss);
  return misses.empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
