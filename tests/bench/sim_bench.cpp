// The full bench beside the bare Verilated model, on the same traffic, by turns in one run.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "bench/bench.hpp"
#include "bench/engine_model.hpp"
#include "ibscope/error.hpp"
#include "ibscope/trace/writer.hpp"
#include "infiniband/bench/rtl.hpp"
#include "traffic/generator.hpp"

namespace ibscope::sim {
namespace {

constexpr int kRounds = 5;
constexpr double kLeastShareOfBare = 0.7;
constexpr std::uint64_t kWordBytes = kWordSymbols * line::kLanes;
const LinkOptions kLink{.timing = Timing::kFlood};

struct Speed {
  double cycles = 0;  // Per second of CPU time
  double link_bytes = 0;
};

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::uint64_t peak_kib() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  std::uint64_t kib = 0;
  status >> kib;
  return kib;
}

// All that `ibscope record` does: transmitters, SystemC, bus, memory, host library, trace writer.
Speed full_bench(std::unique_ptr<PacketSource> source, std::uint64_t packets) {
  const auto bench = std::make_shared<Bench>(
      BenchOptions{}, infiniband::rtl(kLink.speed, transmit_packets(kLink, 1, [&source] {
                                        return std::move(source);
                                      })));
  const auto device = device::open_engine(bench, "sim");
  device->configure({.buffer_bytes = 1 << 20});
  trace::OutputFile file("/dev/null");
  trace::Writer writer(file, "{}");

  const double start = cpu_seconds();
  const std::uint64_t cycles = bench->core_cycles();
  const std::uint64_t words = bench->link_words();
  device->arm();
  Record record;
  for (device::Read outcome{}; (outcome = device->read(record)) != device::Read::kEnd;) {
    if (outcome == device::Read::kRecord) writer.write(record);
  }
  const double seconds = cpu_seconds() - start;
  if (writer.frames() != packets) throw IoError("the full bench lost packets");
  return {static_cast<double>(bench->core_cycles() - cycles) / seconds,
          static_cast<double>((bench->link_words() - words) * kWordBytes) / seconds};
}

// Lane words that were made ahead of time.
class StoredLanes final : public Stimulus {
 public:
  explicit StoredLanes(Stimulus& live) : clocks_{live.clock(0), live.clock(1)} {
    live.start(0);
    for (Femtoseconds now = 0; !live.finished(now); now += clocks_[0].word()) {
      for (std::size_t dir = 0; dir < hw::kDirections; ++dir)
        words_[dir].push_back(live.next_word(dir));
    }
  }

  [[nodiscard]] LinkClock clock(std::size_t dir) const override { return clocks_[dir]; }
  LaneWord next_word(std::size_t dir) override { return words_[dir][next_[dir]++]; }
  void start(Femtoseconds /*now*/) override { next_ = {}; }
  void halt() override {}
  [[nodiscard]] std::int64_t epoch_ns() const override { return 0; }
  [[nodiscard]] bool finished(Femtoseconds /*now*/) const override {
    return std::max(next_[0], next_[1]) == words_[0].size();
  }
  std::uint64_t skip_idle(Femtoseconds /*now*/, std::uint64_t /*most_ns*/) override { return 0; }

 private:
  std::array<LinkClock, hw::kDirections> clocks_;
  std::array<std::vector<LaneWord>, hw::kDirections> words_;
  std::array<std::size_t, hw::kDirections> next_{};
};

// The least that keeps the models doing the same work: stored lane words, and a bus that takes
// everything at once and throws it away.
class BareLoop {
 public:
  explicit BareLoop(const std::vector<Packet>& packets)
      : lanes_(std::make_shared<StoredLanes>(*transmit_packets(
            kLink, 1, [&packets] { return std::make_unique<PacketList>(packets); }))),
        packets_(packets.size()) {}

  [[nodiscard]] Speed run() const {
    EngineModel model({}, infiniband::rtl(kLink.speed, lanes_));
    arm(model);
    lanes_->start(0);
    const Femtoseconds core = model.replay().core_period();
    const std::array periods{core, lanes_->clock(0).word(), lanes_->clock(1).word()};
    std::array edges{core, lanes_->clock(0).first_edge, lanes_->clock(1).first_edge};
    std::array<std::size_t, 3> counts{};
    std::uint64_t beats = 0;
    const double start = cpu_seconds();
    while (!lanes_->finished(0)) {
      const auto clock = static_cast<Clock>(std::ranges::min_element(edges) - edges.begin());
      if (clock == kCoreClock) {
        beats += model.pins().m_wvalid_o;
        cycle(model);
      } else {
        model.replay().drive_before(clock - 1);
        model.rise(clock);
      }
      ++counts[clock];
      edges[clock] += periods[clock];
    }
    const double seconds = cpu_seconds() - start;
    if (beats < packets_ / 2) throw IoError("the bare model did not record");
    return {static_cast<double>(counts[kCoreClock]) / seconds,
            static_cast<double>((counts[1] + counts[2]) * kWordBytes) / seconds};
  }

 private:
  static void cycle(EngineModel& model) {
    CorePins& pins = model.pins();
    const bool burst_ends = pins.m_wvalid_o != 0 && pins.m_wlast_o != 0;
    const bool reads = pins.m_arvalid_o != 0;
    model.settle();
    model.rise(kCoreClock);
    pins.m_bvalid_i = burst_ends;
    pins.m_rvalid_i = reads;
  }

  static void write(EngineModel& model, std::uint32_t address, std::uint32_t value) {
    CorePins& pins = model.pins();
    pins.s_awaddr_i = static_cast<SData>(address);
    pins.s_wdata_i = value;
    pins.s_wstrb_i = 0xF;
    pins.s_awvalid_i = pins.s_wvalid_i = 1;
    while (pins.s_awready_o == 0) cycle(model);
    cycle(model);
    pins.s_awvalid_i = pins.s_wvalid_i = 0;
  }

  static void arm(EngineModel& model) {
    CorePins& pins = model.pins();
    for (int i = 0; i < 8; ++i) {
      model.rise(1);
      model.rise(2);
      cycle(model);
    }
    pins.rst_i = 0;
    model.enable_assertions();
    pins.m_awready_i = pins.m_wready_i = pins.m_arready_i = 1;
    pins.m_bresp_i = pins.m_rresp_i = 0;
    for (int i = 0; i < 2; ++i) cycle(model);
    for (const auto& [block, where, value] : trigger::compile({}, {}).writes) {
      if (block == hw::sequencer::kType)
        write(model, hw::sequencer::kAddress + where.offset, static_cast<std::uint32_t>(value));
    }
    write(model, hw::dma::kAddress + hw::dma::kLimit.offset + 4, UINT32_MAX);
    write(model, hw::recorder::kAddress + hw::recorder::kCommand.offset,
          hw::RecorderCommand{.arm = true}.pack());
  }

  std::shared_ptr<StoredLanes> lanes_;
  std::size_t packets_;
};

bool memory_is_flat() {
  constexpr std::uint64_t kShortRun = 100'000;
  constexpr std::uint64_t kToleranceKib = 512;
  full_bench(generate_traffic(stream_of(kShortRun, 0)), kShortRun);
  const std::uint64_t after_short = peak_kib();
  full_bench(generate_traffic(stream_of(10 * kShortRun, 0)), 10 * kShortRun);
  const std::uint64_t after_long = peak_kib();
  fmt::print("Peak memory: {} KiB after {} packets, {} KiB after {}\n\n", after_short, kShortRun,
             after_long, 10 * kShortRun);
  return after_long <= after_short + kToleranceKib;
}

bool compare(std::string_view name, const TrafficOptions& traffic) {
  const std::vector<Packet> packets = generate_all(traffic);
  const BareLoop loop(packets);
  Speed full;
  Speed bare;
  const auto keep_best = [](Speed& best, Speed speed) {
    best = speed.cycles > best.cycles ? speed : best;
  };
  for (int round = 0; round < kRounds; ++round) {
    keep_best(bare, loop.run());
    keep_best(full, full_bench(std::make_unique<PacketList>(packets), packets.size()));
  }
  fmt::print("{:<16}{:>12.0f}{:>12.2f}{:>12.0f}{:>12.2f}{:>9.0f}%\n", name, full.cycles,
             full.link_bytes / 1e6, bare.cycles, bare.link_bytes / 1e6,
             100 * full.cycles / bare.cycles);
  return full.cycles >= kLeastShareOfBare * bare.cycles;
}

}  // namespace
}  // namespace ibscope::sim

int main() try {
  using namespace ibscope::sim;
  const bool flat = memory_is_flat();
  fmt::print("Both directions at full load; best of {} rounds; per second of CPU time\n", kRounds);
  fmt::print("{:<16}{:>24}{:>24}\n", "", "full bench", "bare model");
  fmt::print("{:<16}{:>12}{:>12}{:>12}{:>12}{:>10}\n", "Packets", "cycles", "link MB", "cycles",
             "link MB", "share");
  const bool small = compare("26 bytes", stream_of(150'000, 0));
  const bool large = compare("4 KiB", stream_of(1'000, 4096));
  if (!flat) fmt::print("FAILED: memory grows with the length of the run\n");
  if (!small || !large) fmt::print("FAILED: the full bench is below 70% of the bare model\n");
  return flat && small && large ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
