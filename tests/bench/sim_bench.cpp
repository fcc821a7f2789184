// The speed of the RTL simulation. Each way to run it takes turns with its baseline in one run.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <functional>

#include "bench/bench.hpp"
#include "bench/engine_model.hpp"
#include "feed/rtl.hpp"
#include "ibscope/cores.hpp"
#include "ibscope/error.hpp"
#include "ibscope/trace/writer.hpp"
#include "infiniband/bench/rtl.hpp"
#include "traffic/generator.hpp"

namespace ibscope::sim {
namespace {

constexpr int kRounds = 5;
// Two targets are set against models that are not built here. Each was measured once, and is so
// much faster than the baseline that stands for it: the whole top as one model without waves, and
// the bench of 0.1.0.
constexpr double kWholeTopGain = 1.1;
constexpr double kReleaseGain = 1.3;
const LinkOptions kFlood{.timing = Timing::kFlood};

using Packets = std::vector<Packet>;

struct Run {
  double seconds = 0;  // On the wall clock, since two threads may share the work
  // The busier thread's CPU time. The wall clock comes near it only if two cores are free.
  double cpu_seconds = 0;
  std::uint64_t cycles = 0;
};

class Stopwatch {
 public:
  [[nodiscard]] Run stop(std::uint64_t cycles) const {
    const double first = read(CLOCK_THREAD_CPUTIME_ID) - first_;
    const double second = read(CLOCK_PROCESS_CPUTIME_ID) - both_ - first;
    return {read(CLOCK_MONOTONIC) - wall_, std::max(first, second), cycles};
  }

 private:
  static double read(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
  }

  double wall_ = read(CLOCK_MONOTONIC);
  double first_ = read(CLOCK_THREAD_CPUTIME_ID);
  double both_ = read(CLOCK_PROCESS_CPUTIME_ID);
};

std::uint64_t peak_kib() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  std::uint64_t kib = 0;
  status >> kib;
  return kib;
}

struct Recording {
  LinkOptions link;
  BenchOptions board;
  bool feeds_packets = false;
  std::optional<trigger::Program> trigger;
};

// All that `ibscope record` does: transmitters, SystemC, bus, memory, host library, trace writer.
Run full_bench(const Recording& how, std::unique_ptr<PacketSource> source, std::uint64_t packets) {
  const auto open = [&source] { return std::move(source); };
  const auto bench = std::make_shared<Bench>(
      how.board, how.feeds_packets
                     ? packet_feed(hw::Protocol::kInfiniband, ideal_link(how.link, open))
                     : infiniband::rtl(how.link.speed, transmit_packets(how.link, 1, open)));
  const auto device = device::open_engine(bench, "sim");
  device::Settings settings{.buffer_bytes = 1 << 20};
  settings.trigger = how.trigger;
  device->configure(settings);
  trace::OutputFile file("/dev/null");
  trace::Writer writer(file, "{}");

  const Stopwatch watch;
  const std::uint64_t cycles = bench->core_cycles();
  device->arm();
  Record record;
  for (device::Read outcome{}; (outcome = device->read(record)) != device::Read::kEnd;) {
    if (outcome == device::Read::kRecord) writer.write(record);
  }
  const Run run = watch.stop(bench->core_cycles() - cycles);
  if (writer.frames() != packets) throw IoError("the full bench lost packets");
  return run;
}

std::function<Run()> recording(const Recording& how, const Packets& packets) {
  return [how, &packets] {
    return full_bench(how, std::make_unique<PacketList>(packets), packets.size());
  };
}

// The least that keeps the models doing the same work on one thread: lane words that were made
// ahead of time, and a bus that takes everything at once and throws it away.
class BareLoop {
 public:
  explicit BareLoop(const Packets& packets) : packets_(packets.size()) {
    const std::shared_ptr lanes =
        transmit_packets(kFlood, 1, [&packets] { return std::make_unique<PacketList>(packets); });
    EngineModel model({}, infiniband::rtl(kFlood.speed, lanes));
    lanes->start(0);
    for (Femtoseconds now = 0; !lanes->finished(now); now += core_period_fs(kFlood.speed))
      model.front_end().lanes->add_edges(now, edges_);
  }

  Run operator()() const {
    EngineModel model({}, infiniband::rtl(kFlood.speed, transmit_packets(kFlood, 1, {})));
    arm(model);
    std::uint64_t cycles = 0;
    std::uint64_t beats = 0;
    Femtoseconds next_cycle = 0;
    const Stopwatch watch;
    for (const LinkEdge& edge : edges_) {
      for (; next_cycle < edge.time; next_cycle += core_period_fs(kFlood.speed), ++cycles) {
        beats += model.pins().m_wvalid_o;
        cycle(model);
      }
      model.rise(edge);
    }
    const Run run = watch.stop(cycles);
    if (beats < packets_ / 2) throw IoError("the bare model did not record");
    return run;
  }

 private:
  static void cycle(EngineModel& model) {
    CorePins& pins = model.pins();
    const bool burst_ends = pins.m_wvalid_o != 0 && pins.m_wlast_o != 0;
    const bool reads = pins.m_arvalid_o != 0;
    model.settle();
    model.rise(0);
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
      model.rise(LinkEdge{.dir = 0});
      model.rise(LinkEdge{.dir = 1});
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

  std::vector<LinkEdge> edges_;
  std::size_t packets_;
};

class Report {
 public:
  struct Way {
    std::string name;
    std::function<Run()> run;
    double least_gain = 0;  // Over the baseline; 0 if it has no target
  };

  // The first way is the baseline.
  void compare(std::string_view title, const Packets& packets, const std::vector<Way>& ways) {
    std::vector<Run> best(ways.size());
    for (int round = 0; round < kRounds; ++round) {
      for (std::size_t way = 0; way < ways.size(); ++way) {
        const Run run = ways[way].run();
        if (round == 0) best[way] = run;
        best[way].seconds = std::min(best[way].seconds, run.seconds);
        best[way].cpu_seconds = std::min(best[way].cpu_seconds, run.cpu_seconds);
      }
    }
    double bytes = 0;
    for (const Packet& packet : packets) bytes += static_cast<double>(packet.bytes.size());
    fmt::print("\n{:<44}{:>8}{:>8}{:>9}{:>9}{:>6}{:>7}{:>7}{:>9}\n", title, "seconds", "CPU",
               "cycles", "cycles/s", "MB/s", "gain", "target", "CPU gain");
    for (std::size_t way = 0; way < ways.size(); ++way) {
      const auto [seconds, cpu_seconds, cycles] = best[way];
      const double gain = best.front().seconds / seconds;
      const double least = ways[way].least_gain;
      fmt::print("  {:<42}{:>8.3f}{:>8.3f}{:>9}{:>9.0f}{:>6.1f}{:>7.2f}{:>7}{:>9.2f}\n",
                 ways[way].name, seconds, cpu_seconds, cycles,
                 static_cast<double>(cycles) / seconds, bytes / seconds / 1e6, gain,
                 least == 0 ? "" : fmt::format("{:.2f}", least),
                 best.front().cpu_seconds / cpu_seconds);
      if (gain < least) {
        miss(fmt::format("{}, {}: {:.2f} times as fast as the baseline, and the target is {:.2f}",
                         title, ways[way].name, gain, least));
      }
    }
    std::fflush(stdout);
  }

  void miss(std::string what) { misses_.push_back(std::move(what)); }

  [[nodiscard]] int finish() const {
    if (!misses_.empty()) fmt::print("\n");
    for (const std::string& what : misses_) fmt::print("MISSED: {}\n", what);
    return misses_.empty() ? 0 : 1;
  }

 private:
  std::vector<std::string> misses_;
};

void check_memory(Report& report) {
  constexpr std::uint64_t kShortRun = 100'000;
  constexpr std::uint64_t kToleranceKib = 512;
  full_bench({kFlood}, generate_traffic(stream_of(kShortRun, 0)), kShortRun);
  const std::uint64_t after_short = peak_kib();
  full_bench({kFlood}, generate_traffic(stream_of(10 * kShortRun, 0)), 10 * kShortRun);
  const std::uint64_t after_long = peak_kib();
  fmt::print("Peak memory: {} KiB after {} packets, {} KiB after {}\n", after_short, kShortRun,
             after_long, 10 * kShortRun);
  if (after_long > after_short + kToleranceKib)
    report.miss("memory grows with the length of the run");
}

void compare_threads(Report& report, std::string_view title, const TrafficOptions& traffic) {
  const Packets packets = generate_all(traffic);
  report.compare(
      title, packets,
      {{"the bare model, on one thread", BareLoop(packets)},
       {"the full bench, on one thread", recording({kFlood, {.threads = 1}}, packets), 0.7},
       {"the full bench, on two", recording({kFlood, {.threads = 2}}, packets),
        1.6 * kWholeTopGain}});
}

// The baselines below are the bench on one thread, where it waits for the engine before each step.
// A bus that is a nanosecond slower than the default makes it do that.
const BenchOptions kWaiting{.bus = {.latency_ns = BusOptions().latency_ns + 1}, .threads = 1};

void compare_feeds(Report& report) {
  const Packets packets = generate_all({.packets = 5'000});
  report.compare("The default mix, with its own times", packets,
                 {{"lane bits, on one thread, waiting in gaps", recording({{}, kWaiting}, packets)},
                  {"lane bits", recording({}, packets)},
                  {"packets", recording({.feeds_packets = true}, packets), 4 * kReleaseGain}});
  report.compare("The default mix at full load", packets,
                 {{"lane bits, on one thread", recording({kFlood, {.threads = 1}}, packets)},
                  {"lane bits", recording({kFlood}, packets)},
                  {"packets", recording({.feeds_packets = true}, packets), 4 * kReleaseGain}});
}

void compare_light_load(Report& report) {
  const Packets packets = generate_all({.packets = 4'000, .load = 0.01});
  report.compare("The default mix at 1% load", packets,
                 {{"on one thread, waiting in gaps", recording({{}, kWaiting}, packets)},
                  {"on one thread", recording({.board = {.threads = 1}}, packets)},
                  {"on two", recording({.board = {.threads = 2}}, packets), 3}});
}

// The baseline has so few time-outs in each silence that the bench stops at each.
void compare_timeouts(Report& report) {
  constexpr std::uint64_t kTimeouts = 2'000;
  constexpr std::uint64_t kMillisecond = 1'000'000;
  const auto spaced = [](std::uint64_t timeouts_between) {
    Packets packets = generate_all(stream_of(kTimeouts / timeouts_between + 1, 0));
    for (std::size_t i = 0; i < packets.size(); ++i)
      packets[i].time_ns = packets.front().time_ns + i * timeouts_between * kMillisecond;
    return packets;
  };
  const Packets many = spaced(4);
  const Packets few = spaced(kTimeouts / 2);
  const Recording repeating{.trigger =
                                trigger::Program::parse("state idle { after 1ms -> goto idle }")};
  report.compare(fmt::format("{} time-outs of 1 ms", kTimeouts), few,
                 {{"four in each silence, with a stop at each", recording(repeating, many)},
                  {"in two silences", recording(repeating, few), 8}});
}

}  // namespace
}  // namespace ibscope::sim

int main() try {
  using namespace ibscope::sim;
  Report report;
  check_memory(report);
  fmt::print(
      "Best of {} rounds, on {} cores. CPU is the busier thread's, and MB/s counts the packets' "
      "bytes.\n",
      kRounds, ibscope::usable_cores());
  compare_threads(report, "26-byte packets at full load", stream_of(100'000, 0));
  compare_threads(report, "4 KiB packets at full load", stream_of(700, 4096));
  compare_feeds(report);
  compare_light_load(report);
  compare_timeouts(report);
  return report.finish();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 3;
}
