// The bench on two threads against the bench on one. tools/check-threads runs these under
// ThreadSanitizer.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "ibscope/error.hpp"
#include "infiniband/bench/rtl.hpp"
#include "rtl/eth/frames.hpp"

namespace ibscope::testing {
namespace {

// About 12,000 cycles of traffic at full load.
Packets busy_traffic() { return numbered(1'000, 256); }

// Does the same with one thread and with two, and gives the second bench.
std::shared_ptr<sim::Bench> expect_no_difference(
    Rig& rig, const Packets& sent, const std::function<std::vector<Capture>()>& runs) {
  std::array<std::vector<Capture>, 2> captures;
  std::array<std::uint64_t, 2> cycles{};
  for (const unsigned threads : {1, 2}) {
    rig.board.threads = threads;
    rig.open(sent);
    captures[threads - 1] = runs();
    cycles[threads - 1] = rig.bench->core_cycles();
    EXPECT_EQ(rig.bench->cycles_run_ahead() != 0, threads == 2);
  }
  EXPECT_EQ(cycles[0], cycles[1]);
  for (std::size_t run = 0; run < captures[0].size(); ++run) {
    EXPECT_GT(captures[0][run].packets().size(), 100U) << "run " << run;
    EXPECT_TRUE(captures[0][run].records == captures[1][run].records) << "run " << run;
  }
  return rig.bench;
}

std::shared_ptr<sim::Bench> expect_no_difference(Rig& rig, const Packets& sent) {
  return expect_no_difference(rig, sent, [&rig] { return std::vector{rig.run()}; });
}

TEST(Threads, ALinkWithTimeStepsRunsAheadToItsEndWithoutARollback) {
  Rig rig;
  rig.link.bit_error_rate = 1e-5;
  rig.trigger_on("nak then ack within 5us");
  rig.settings.mode = hw::Mode::kStream;
  sim::TrafficOptions traffic = varied_traffic(1, 1'000);
  traffic.load = 0.02;
  const auto bench = expect_no_difference(rig, generate_all(traffic));
  EXPECT_EQ(bench->rollbacks(), 0U);
  EXPECT_GT(bench->cycles_run_ahead(), bench->core_cycles() * 2 / 3);
}

TEST(Threads, EthernetRunsAheadAndIsTakenBack) {
  for (const std::uint32_t gbps : {10, 40}) {
    EthernetRig rig(gbps, 2);
    rig.settings.packet_limit = 400;
    Packets sent;
    for (std::uint32_t i = 0; i < 600; ++i) {
      sent.push_back(roce_frame(60 + i, i));
      sent.back().dir = i % 2;
      sent.back().time_ns += 900 * std::uint64_t{i};
    }
    const auto two_runs = [&rig] { return std::vector{rig.run(), rig.run()}; };
    EXPECT_EQ(expect_no_difference(rig, sent, two_runs)->rollbacks(), 2U);
  }
}

TEST(Threads, AnEngineThatHoldsTheReceiversBackCausesRollbacks) {
  Rig rig;
  rig.link.timing = sim::Timing::kFlood;
  Packets sent = busy_traffic();
  sim::TrafficOptions credits = sim::stream_of(8'000, 0);
  credits.weights[sim::kCredit] = 200;
  for (const Packets& more : {generate_all(credits), busy_traffic()})
    sent.insert(sent.end(), more.begin(), more.end());
  const auto bench = expect_no_difference(rig, sent, [&rig] {
    const Capture capture = rig.run();
    EXPECT_GT(capture.lost(), 0U);
    return std::vector{capture};
  });
  EXPECT_GT(bench->rollbacks(), 0U);
  // It runs ahead again afterwards, for longer than it can have before.
  EXPECT_GT(bench->cycles_run_ahead(), 14'000U);
}

TEST(Threads, ARunAfterAStopGetsNothingOfTheOneBefore) {
  Rig rig;
  const Packets sent = busy_traffic();
  const auto bench = expect_no_difference(rig, sent, [&] {
    rig.device->configure(rig.settings);
    rig.device->arm();
    rig.bench->run_cycles(5'000);
    rig.device->stop();
    const Capture stopped = drain(*rig.device);
    EXPECT_EQ(stopped.status.stop_reason, hw::StopReason::kCommand);
    rig.device->arm();
    const Capture whole = drain(*rig.device);
    expect_same(whole.packets(), sent);
    return std::vector{stopped, whole};
  });
  EXPECT_EQ(bench->rollbacks(), 1U);
}

TEST(Threads, ThePanelAndSlowTimeOutsInterruptTheTapes) {
  Rig rig;
  rig.board.pins = {{.time_ns = 50'000, .ext = 3}, {.time_ns = 300'000, .kind = Kind::kTriggerIn}};
  rig.settings.trigger = trigger::Program::parse("state a { after 7us -> pulse output 0, goto a }");
  Packets sent = busy_traffic();
  for (Packet& late : std::span(sent).subspan(sent.size() * 3 / 4)) late.time_ns += 1'000'000;
  EXPECT_EQ(expect_no_difference(rig, sent)->rollbacks(), 0U);
}

TEST(Threads, AForkedProcessFinishesTheRunAsItsParentDoes) {
  Rig rig;
  rig.board.threads = 2;
  const Packets sent = busy_traffic();
  rig.open(sent);
  rig.device->configure(rig.settings);
  rig.device->arm();
  // The second thread has just been given tapes.
  while (rig.bench->cycles_run_ahead() == 0) rig.bench->run_cycles(10);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) alarm(120);
  expect_same(drain(*rig.device).packets(), sent);
  EXPECT_GT(rig.bench->cycles_run_ahead(), 8'000U);
  if (child == 0) _exit(HasFailure() ? 1 : 0);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

// Notes who reads it, and fails in the end.
class WatchedSource final : public sim::PacketSource {
 public:
  WatchedSource(std::size_t& read, bool& by_other_thread)
      : read_(read), by_other_thread_(by_other_thread) {}

  Packet* next() override {
    by_other_thread_ |= std::this_thread::get_id() != owner_;
    if (read_ == packets_.size()) throw InputError("the source broke");
    return &packets_[read_++];
  }

 private:
  Packets packets_ = busy_traffic();
  std::thread::id owner_ = std::this_thread::get_id();
  std::size_t& read_;
  bool& by_other_thread_;
};

TEST(Threads, TheSourceIsReadAsFarAndFailsInTheSameCycle) {
  const auto watch = [](unsigned threads, bool may_block) {
    std::size_t read = 0;
    bool by_other_thread = false;
    Rig rig;
    rig.board.threads = threads;
    auto link = sim::transmit_packets(
        rig.link, 1, [&] { return std::make_unique<WatchedSource>(read, by_other_thread); });
    link->may_block = may_block;
    rig.open(std::move(link));
    rig.device->configure(rig.settings);
    rig.device->arm();
    std::vector<std::uint64_t> progress;
    const auto run_until_it_fails = [&] {
      for (int turn = 0; turn < 100; ++turn) {
        rig.bench->run_cycles(205);
        progress.push_back(read);
      }
    };
    EXPECT_THROW(run_until_it_fails(), InputError);
    progress.push_back(rig.bench->core_cycles());
    EXPECT_EQ(by_other_thread, threads == 2 && !may_block);
    return progress;
  };
  const std::vector<std::uint64_t> alone = watch(1, false);
  EXPECT_EQ(watch(2, false), alone);
  EXPECT_EQ(watch(2, true), alone);
}

}  // namespace
}  // namespace ibscope::testing
