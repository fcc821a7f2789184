#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

using sim::stream_of;

struct Load {
  const char* name;
  std::uint32_t payload;
  std::uint32_t burst;
  std::uint64_t short_run;  // Packets, unless IBSCOPE_PACKETS says otherwise
};

// Checks each packet as it comes against a second generator, so that memory stays small.
class StreamChecker {
 public:
  explicit StreamChecker(const sim::TrafficOptions& traffic)
      : source_(sim::generate_traffic(traffic)) {}

  bool is_next(const Record& record) {
    auto& waiting = waiting_[record.dir];
    while (waiting.empty()) {
      auto packet = source_->next();
      if (!packet) return false;
      waiting_[packet->dir].push_back(std::move(*packet));
    }
    const bool same = record.errors == 0 && record.kind == waiting.front().kind &&
                      std::ranges::equal(record.bytes, waiting.front().bytes);
    waiting.pop_front();
    return same;
  }

 private:
  std::unique_ptr<sim::PacketSource> source_;
  std::array<std::deque<Packet>, hw::kDirections> waiting_;
};

class FullLoad : public ::testing::TestWithParam<std::tuple<hw::Rate, Load>> {};

TEST_P(FullLoad, NothingIsLostOnABusThatStallsAFifthOfTheTime) {
  const auto [rate, load] = GetParam();
  auto traffic = stream_of(number_from("IBSCOPE_PACKETS", load.short_run), load.payload);
  traffic.burst_length = load.burst;
  traffic.burst_interval = 128;
  Rig rig;
  rig.link.speed.rate = rate;
  rig.link.timing = sim::Timing::kFlood;
  rig.link.directions[0].ppm = rig.link.directions[1].ppm = 100;
  rig.board.bus.stall_share = 0.2;
  rig.open(
      sim::transmit_packets(rig.link, 1, [&traffic] { return sim::generate_traffic(traffic); }));
  rig.device->arm();

  StreamChecker checker(traffic);
  std::uint64_t packets = 0;
  std::uint64_t busy_ns = 0;
  std::uint64_t first_ns = 0;
  std::uint64_t last_ns = 0;
  Record record;
  for (device::Read outcome{}; (outcome = rig.device->read(record)) != device::Read::kEnd;) {
    if (outcome != device::Read::kRecord) continue;
    ASSERT_NE(record.kind, Kind::kGap);
    if (!record.is_packet()) continue;
    ASSERT_TRUE(checker.is_next(record)) << "packet " << packets;
    ASSERT_GE(record.time_ns, last_ns);
    if (packets++ == 0) first_ns = record.time_ns;
    last_ns = record.time_ns;
    busy_ns += rig.link.speed.symbols_for(record.bytes.size()) * rig.link.speed.symbol_ns();
  }
  EXPECT_EQ(packets, traffic.packets);
  // Only skip sets come between the packets.
  EXPECT_GT(static_cast<double>(busy_ns) / 2 / static_cast<double>(last_ns - first_ns), 0.998);
}

INSTANTIATE_TEST_SUITE_P(Each, FullLoad,
                         ::testing::Combine(::testing::ValuesIn(kRates),
                                            ::testing::Values(Load{"smallest", 0, 0, 60'000},
                                                              Load{"4KiB", 4096, 0, 600},
                                                              Load{"bursts", 0, 16, 60'000})),
                         [](const auto& test) {
                           return fmt::format("{}_{}", name(std::get<0>(test.param)),
                                              std::get<1>(test.param).name);
                         });

TEST(Load, EverySmallSizeAtFullLoad) {
  for (std::uint32_t payload = 4; payload <= 72; payload += 4) {
    Rig rig(payload);
    rig.link.speed.rate = hw::Rate::kQdr;
    rig.link.timing = sim::Timing::kFlood;
    rig.board.bus.stall_share = 0.2;
    const Capture capture = rig.record(generate_all(stream_of(12'000, payload)));
    EXPECT_EQ(capture.status.recorded, 12'000U) << payload;
    // A backlog would show as a run that outlasts its last packet.
    EXPECT_LT(
        capture.status.start_time_ns + capture.status.elapsed_ns - capture.packets().back().time_ns,
        500U)
        << payload;
  }
}

// What is there is in order and whole, and each hole is as large as the gap record in it says.
void expect_gaps_explain_holes(const Capture& capture, const Packets& sent) {
  std::size_t next = 0;
  for (const Saved& record : capture.records) {
    next += record.gap.packets;
    if (record.view().is_packet()) expect_same({record}, {sent.at(next++)});
    if (::testing::Test::HasFailure()) return;
  }
  EXPECT_EQ(next, sent.size());
  EXPECT_EQ(capture.status.lost, capture.lost());
}

TEST(Overflow, RecordingGoesOnAfterLongStallsAndGapsCountExactly) {
  for (const std::uint64_t seed : seeds(8)) {
    SCOPED_TRACE(repeat_hint(seed));
    Rig rig(seed);
    rig.link.speed.rate = hw::Rate::kQdr;
    rig.link.timing = sim::Timing::kPacked;
    rig.board.bus = {.stall_share = 0.8, .stall_ns = 15'000 + 1000 * seed};
    auto traffic = varied_traffic(seed, seed % 2 == 0 ? 15'000 : 700);
    traffic.most_payload = seed % 2 == 0 ? 40 : 4096;
    const Packets sent = generate_all(traffic);
    const Capture capture = rig.record(sent);
    EXPECT_GT(capture.lost(), 0U);
    expect_gaps_explain_holes(capture, sent);
  }
}

TEST(Overflow, TheTriggerPacketIsRecordedInTheMiddleOfAGap) {
  const Packets sent = numbered(100, 8000);
  Rig rig;
  rig.link.timing = sim::Timing::kPacked;
  rig.board.bus = {.stall_share = 0.99, .stall_ns = 500'000};
  rig.trigger_on("bth.psn == 50");
  const Capture capture = rig.record(sent);
  expect_gaps_explain_holes(capture, sent);
  EXPECT_EQ(psn_of(capture.trigger().value()), 50U);
  EXPECT_LT(capture.packets().size(), 20U);
}

// Link packets alone, or raw codes at full load, come faster than the engine takes them.
TEST(Overflow, AFrontEndThatIsOverrunCountsWhatItLoses) {
  for (const bool codes : {false, true}) {
    Rig rig;
    rig.link.timing = sim::Timing::kFlood;
    rig.settings.codes = codes;
    auto traffic = stream_of(codes ? 8000 : 40'000, 300);
    if (!codes) traffic.weights[sim::kCredit] = 200;
    const Packets sent = generate_all(traffic);
    const Capture capture = rig.record(sent);
    EXPECT_GT(capture.lost(), 0U);
    EXPECT_EQ(capture.packets().size() + capture.lost(), sent.size());
    EXPECT_TRUE(std::ranges::is_sorted(capture.records, {}, &Saved::time_ns));
    for (const int dir : {0, 1}) {
      const Packets wanted = in_direction(sent, dir);
      auto next = wanted.begin();
      for (const Saved& packet : in_direction(capture.packets(), dir)) {
        next = std::ranges::find(next, wanted.end(), packet.bytes, &Packet::bytes);
        ASSERT_TRUE(packet.errors == 0 && next++ != wanted.end()) << packet;
      }
    }
    // A skip set comes at least so often in each direction, and is recorded or counted too.
    std::uint64_t skips = capture.of(Kind::kSkip).size();
    for (const Saved& gap : capture.of(Kind::kGap)) skips += gap.gap.others;
    const std::uint64_t symbols = capture.status.elapsed_ns / line::kSdrSymbolNs;
    EXPECT_GE(skips, 2 * (symbols / (line::kSkipIntervalMax + 100) - 1));
    EXPECT_LE(skips, 2 * (symbols / line::kSkipIntervalMin + 1));
  }
}

}  // namespace
}  // namespace ibscope::testing
