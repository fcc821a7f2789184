// PSN arithmetic, and what the transport's decoder says of each message.
#include <gmock/gmock.h>

#include "analysis/psn.hpp"
#include "analysis/traffic.hpp"

namespace ibscope::testing {
namespace {

using ::testing::ElementsAre;
using Texts = std::vector<std::string>;

constexpr std::uint8_t kFirst = protocol::kRcRdmaReadResponseFirst;
constexpr std::uint8_t kMiddle = protocol::kRcRdmaReadResponseMiddle;
constexpr std::uint8_t kLast = protocol::kRcRdmaReadResponseLast;

TEST(Psn, UnwrapsToTheNearestValue) {
  using analysis::unwrap;
  EXPECT_EQ(unwrap(5, 3), 5);
  EXPECT_EQ(unwrap(1, 0xFFFFFE), 0x1000001);
  EXPECT_EQ(unwrap(0xFFFFFE, 1), -2);
  EXPECT_EQ(unwrap(0xFFFFFE, 0x3000001), 0x2FFFFFE);
  EXPECT_EQ(unwrap(0x7FFFFF, 0), 0x7FFFFF);
  EXPECT_EQ(unwrap(0x800000, 0), -0x800000);
  EXPECT_EQ(analysis::wrapped(-2), 0xFFFFFE);
}

TEST(Psn, AReadTakesOneForEachResponse) {
  using analysis::packets_for;
  EXPECT_EQ(packets_for(0, 256), 1);
  EXPECT_EQ(packets_for(256, 256), 1);
  EXPECT_EQ(packets_for(257, 256), 2);
  EXPECT_EQ(packets_for(UINT32_MAX, 256), 0x7FFFFF) << "less than half of all PSNs";
  EXPECT_EQ(analysis::most_packets_for(std::nullopt, 256), analysis::kWidestJump);
}

TEST(Transport, OneAckAnswersSeveralAcrossTheWrap) {
  const Analysed trace({send(0xFFFFFE), send(0xFFFFFF), send(0), ack(0)});
  std::vector<std::uint64_t> latencies_ns;
  for (const analysis::Row& row : trace.messages) latencies_ns.push_back(row.latency_ns.value());
  EXPECT_THAT(latencies_ns, ElementsAre(3000, 2000, 1000));
}

// Each case follows a send with PSN 1 and its ACK, which are frames 1 and 2.
TEST(Transport, GivesEachMessageAndEachFaultItsVerdict) {
  const Step later = pause_us(67'000);
  const struct {
    const char* name;
    Steps steps;
    Texts statuses, findings;
  } cases[] = {
      {"the capture ends before the answer", {send(2)}, {"unanswered"}},
      {"one retry proves nothing", {send(2), later, send(2)}, {"unanswered"}},
      {"retries run out",
       {send(2), later, send(2), later, send(2)},
       {"unanswered"},
       {"unanswered in frame 3"}},
      {"an RNR NAK is an answer",
       {send(2), ack(2, kRnrSyndrome), later, send(2), ack(2, kRnrSyndrome), later, send(2)},
       {"unanswered"}},
      {"a fatal NAK", {send(2), ack(2, kNakSyndrome + 2)}, {"remote access error"}},
      {"a PSN is skipped", {send(3), ack(3)}, {"ok"}, {"psn_order in frame 3"}},
      {"an unknown opcode may take a PSN", {request(0x1F, 2), send(3), ack(3)}, {"ok"}},
      {"a send has no end", {request(protocol::kRcSendFirst, 2, 256)}, {"end missing"}},
      {"a send has no start",
       {request(protocol::kRcSendLast, 2), ack(2)},
       {"start missing"},
       {"opcode_order in frame 3"}},
      {"a response stops",
       {read_request(2, 512), response(kFirst, 2, 256)},
       {"response cut short"}},
      {"a read takes the PSNs of its responses",
       {read_request(2, 1500), send(5), response(kFirst, 2, 512), response(kMiddle, 3, 512),
        response(kLast, 4, 476), ack(5)},
       {"ok", "ok"}},
      {"a jump behind a read shows once the MTU is known",
       {read_request(2, 1500), send(6), response(kFirst, 2, 512), response(kMiddle, 3, 512),
        response(kLast, 4, 476)},
       {"ok", "unanswered"},
       {"psn_order in frame 4"}},
  };
  for (const auto& [name, steps, statuses, findings] : cases) {
    Steps all{send(1), ack(1)};
    all.insert(all.end(), steps.begin(), steps.end());
    const Analysed trace(all);
    Texts found;
    for (std::size_t i = 1; i < trace.messages.size(); ++i)
      found.push_back(trace.messages[i].status);
    EXPECT_EQ(found, statuses) << name;
    EXPECT_EQ(trace.findings, findings) << name;
  }
}

TEST(Transport, JudgesRightlyPastItsLimitOfOpenMessages) {
  Steps steps{send(1), ack(1)};
  for (std::uint32_t psn = 2; psn < 31'000; ++psn) steps.push_back(send(psn));
  EXPECT_EQ(Analysed(steps).findings.at(0), "unanswered in frame 3");
  steps.push_back(ack(30'999));
  EXPECT_EQ(Analysed(steps).findings, Texts{});
}

}  // namespace
}  // namespace ibscope::testing
