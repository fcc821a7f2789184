// What a MAC's stream can do that the bench's own MACs never do.
#include <Veth_wide_front_end.h>

#include "bench/front_end_model.hpp"
#include "bench/stepped_replay.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "rtl/eth/frames.hpp"

namespace ibscope::testing {
namespace {

struct MacCycle {
  std::optional<std::vector<std::uint8_t>> word;
  bool is_last = false;
  bool is_up = true;
  bool has_local_fault = false;
  bool has_remote_fault = false;
};
using MacCycles = std::vector<MacCycle>;

// Direction 0 gets one of the cycles in each cycle. Before the run, it has the first all the time.
class MacScript final : public sim::SteppedReplay {
 public:
  MacScript(const sim::Fixture& fixture, Veth_wide_front_end& rtl, MacCycles cycles)
      : SteppedReplay(fixture, false), rtl_(rtl), cycles_(std::move(cycles)) {
    rtl.rx1_tvalid_i = rtl.rx1_up_i = rtl.rx0_tuser_i = 0;
    show_next();
  }

 private:
  std::uint64_t rewind() override { return 0; }
  [[nodiscard]] std::optional<std::uint64_t> next_time_ns() const override {
    return next_ < cycles_.size() ? std::optional(3 * next_) : std::nullopt;
  }
  void show_next() override {
    const MacCycle& cycle = cycles_[next_++];
    rtl_.rx0_up_i = cycle.is_up;
    rtl_.rx0_local_fault_i = cycle.has_local_fault;
    rtl_.rx0_remote_fault_i = cycle.has_remote_fault;
    rtl_.rx0_tvalid_i = cycle.word.has_value();
    rtl_.rx0_tlast_i = cycle.is_last;
    if (!cycle.word) return;
    rtl_.rx0_tkeep_i = static_cast<std::uint64_t>((hw::Uint128{1} << cycle.word->size()) - 1);
    copy_bytes(*cycle.word, rtl_.rx0_tdata_i.data());
  }
  void show_nothing() override { rtl_.rx0_tvalid_i = 0; }

  Veth_wide_front_end& rtl_;
  MacCycles cycles_;
  std::size_t next_ = 0;
};

void add_words(MacCycles& cycles, Bytes frame, bool ends = true) {
  for (std::size_t at = 0; at < frame.size(); at += 64) {
    const Bytes word = frame.subspan(at, std::min<std::size_t>(64, frame.size() - at));
    cycles.push_back({std::vector(word.begin(), word.end()), ends && at + 64 >= frame.size()});
  }
}

Capture record_stream(MacCycles cycles) {
  cycles.resize(cycles.size() + 8);
  Rig rig;
  rig.open_with(sim::verilated<Veth_wide_front_end, MacScript>(cycles));
  return rig.run();
}

TEST(WideMac, AStreamFasterThanTheLinkLosesFramesButCountsThem) {
  MacCycles cycles(4);
  Packets sent;
  for (std::uint32_t number = 0; number < 2000; ++number)
    add_words(cycles, sent.emplace_back(roce_frame(60 + number % 6, 2 * number)).bytes);
  const Capture capture = record_stream(cycles);
  EXPECT_GT(capture.lost(), 100U);
  EXPECT_GT(capture.packets().size(), 100U);
  EXPECT_EQ(capture.packets().size() + capture.lost(), sent.size());
  for (const Saved& frame : capture.packets())
    expect_good_frames({frame}, {sent.at(number_of(frame) / 2)});
}

TEST(WideMac, LostLineErrorsAreCountedApartFromLostFrames) {
  constexpr std::uint32_t kPairs = 2000;
  MacCycles cycles(4);
  for (std::uint32_t number = 0; number < kPairs; ++number) {
    add_words(cycles, roce_frame(64, 2 * number).bytes);
    add_words(cycles, std::vector<std::uint8_t>(1, 0xEE));
  }
  const Capture capture = record_stream(cycles);
  std::uint64_t lost_others = 0;
  for (const Saved& gap : capture.of(Kind::kGap)) lost_others += gap.gap.others;
  EXPECT_GT(lost_others, 100U);
  EXPECT_EQ(capture.of(Kind::kLineError).size() + lost_others, kPairs);
  EXPECT_EQ(capture.packets().size() + capture.lost(), kPairs);
}

TEST(WideMac, AShortBurstOfFullWordsLosesNothing) {
  MacCycles cycles(4);
  for (std::uint32_t number = 0; number < 32; ++number)
    add_words(cycles, roce_frame(64, number).bytes);
  EXPECT_EQ(record_stream(cycles).packets().size(), 32U);
}

TEST(WideMac, ALastWordMayBeEmpty) {
  const Packet sent = roce_frame(128, 0);
  MacCycles cycles(4);
  add_words(cycles, sent.bytes, false);
  cycles.push_back({std::vector<std::uint8_t>(), true});
  expect_good_frames(record_stream(cycles).packets(), {sent});
}

TEST(WideMac, AFrameThatIsUnderWayAtArmingIsLeftOut) {
  const Packet sent = roce_frame(100, 0);
  MacCycles cycles;
  add_words(cycles, roce_frame(600, 2).bytes);
  add_words(cycles, sent.bytes);
  expect_good_frames(record_stream(cycles).packets(), {sent});
}

TEST(WideMac, RuntsAreFlaggedAndTheShortestAreLineErrors) {
  MacCycles cycles(4);
  for (const std::size_t bytes : {1, 15, 16, 59, 60})
    add_words(cycles, std::vector<std::uint8_t>(bytes, 0xEE));
  const Capture capture = record_stream(cycles);
  ASSERT_EQ(capture.of(Kind::kLineError).size(), 2U);
  EXPECT_EQ(capture.of(Kind::kLineError)[0].errors, error_bit(hw::Error::kDelimiter));
  std::vector<std::pair<std::size_t, int>> frames;
  for (const Saved& frame : capture.packets())
    frames.emplace_back(frame.bytes.size(), frame.errors);
  const int runt = error_bit(hw::Error::kLength);
  EXPECT_THAT(frames,
              ::testing::ElementsAre(std::pair(16, runt), std::pair(59, runt), std::pair(60, 0)));
}

TEST(WideMac, ALinkThatGoesDownEndsItsFrameAndEachChangeIsRecorded) {
  const Packet after = roce_frame(100, 0);
  MacCycles cycles(4);
  add_words(cycles, std::vector<std::uint8_t>(128, 0xEE), false);
  cycles.insert(cycles.end(), 3, {.word = std::vector<std::uint8_t>(64), .is_up = false});
  cycles.insert(cycles.end(), 2, {.has_local_fault = true});
  cycles.insert(cycles.end(), 2, {.has_remote_fault = true});
  cycles.resize(cycles.size() + 2);
  add_words(cycles, after.bytes);
  const Capture capture = record_stream(cycles);

  ASSERT_EQ(capture.packets().size(), 2U);
  EXPECT_EQ(capture.packets()[0].bytes, std::vector<std::uint8_t>(128, 0xEE));
  EXPECT_EQ(capture.packets()[0].errors, error_bit(hw::Error::kDelimiter));
  expect_good_frames({capture.packets()[1]}, {after});
  std::vector<std::string> states;
  for (const Saved& state : in_direction(capture.of(Kind::kLinkState), 0))
    states.push_back(protocol::front_end(hw::Protocol::kEthernet).describe_link(state.link_state));
  EXPECT_THAT(states, ::testing::ElementsAre("100GBASE-R", "down", "100GBASE-R, local fault",
                                             "100GBASE-R, remote fault", "100GBASE-R"));
}

}  // namespace
}  // namespace ibscope::testing
