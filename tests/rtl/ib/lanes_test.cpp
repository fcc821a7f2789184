#include "random.hpp"
#include "rtl/ib/lane_script.hpp"
#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

std::vector<hw::LinkState> states(const Capture& capture, int dir = 0) {
  std::vector<hw::LinkState> found;
  for (const Saved& record : in_direction(capture.of(Kind::kLinkState), dir))
    found.push_back(record.link_state);
  return found;
}

TEST(Lanes, AnyRateWidthSkewPolarityAndOrder) {
  for (const std::uint64_t seed : seeds(60)) {
    SCOPED_TRACE(repeat_hint(seed));
    Random random(seed);
    Rig rig(seed);
    rig.link.speed = {kRates[seed % 3], seed % 4 == 0 ? 1 : line::kLanes};
    rig.link.timing = seed % 5 == 0 ? sim::Timing::kKeep : sim::Timing::kPacked;
    for (sim::DirectionOptions& direction : rig.link.directions) {
      direction.inverted = static_cast<std::uint8_t>(random.below(16));
      direction.reversed = random.chance(0.5);
      if (random.chance(0.5)) direction.ppm = random.chance(0.5) ? 100 : -100;
    }
    auto traffic = varied_traffic(seed, 300);
    traffic.fault_share = 0.1;
    const Packets sent = generate_all(traffic);

    const Capture capture = rig.record(sent);
    expect_same(capture.packets(), sent);
    EXPECT_TRUE(capture.of(Kind::kLineError).empty());
    for (const int dir : {0, 1}) {
      const sim::DirectionOptions& wired = rig.link.directions[dir];
      const bool wide = rig.link.speed.lanes != 1;
      const unsigned used = wide ? 15 : wired.reversed ? 8 : 1;
      const hw::LinkState expected{true, wide, rig.link.speed.rate,
                                   static_cast<std::uint8_t>(wired.inverted & used),
                                   wired.reversed};
      EXPECT_EQ(states(capture, dir), std::vector{expected});
      EXPECT_EQ(capture.status.directions[dir].link, expected);
      EXPECT_EQ(in_direction(capture.of(Kind::kTs1), dir).size(), 4U);
      EXPECT_EQ(in_direction(capture.of(Kind::kTs2), dir).size(), 4U);
    }
  }
}

TEST(Lanes, LocksOnOneSkipSetAtEverySkewAndOffset) {
  const Packet packet = numbered(1, 40).front();
  for (std::size_t bits = 0; bits <= 64; ++bits) {
    LaneScript script;
    script.idle(5 + static_cast<int>(bits % 4)).skip().send(packet).idle(20);
    script.delay(bits / 4 % line::kLanes, 0, bits);
    SCOPED_TRACE(bits);
    const Capture capture = Rig(bits).record(script.rows);
    expect_same(capture.packets(), {packet});
    EXPECT_EQ(capture.status.directions[0].errors, 0U);
  }
}

TEST(Lanes, ALinkThatIsUpNeedsOverridesForPolarityAndOrder) {
  const Packets sent = numbered(20, 32);
  Rig rig;
  rig.link.training = false;
  expect_same(rig.record(sent).packets(), sent);

  rig.link.directions[0].inverted = 0b0110;
  rig.link.directions[1].reversed = true;
  const Capture blind = rig.record(sent);
  EXPECT_GT(blind.status.directions[0].errors, 0U);
  EXPECT_GT(blind.status.directions[1].errors, 0U);

  rig.settings.lanes = {hw::LinkLanes{.inverted = 0b0110, .force_polarity = true},
                        hw::LinkLanes{.reversed = true, .force_order = true}};
  expect_same(rig.record(sent).packets(), sent);
}

TEST(Lanes, OneOuterLanesNumberIsEnoughToTellTheOrder) {
  const Packet packet = numbered(1, 40).front();
  for (const std::size_t telling : {0, 3}) {
    LaneScript script;
    for (const bool reversed : {true, false}) {
      const auto send = [&](Symbols symbols) {
        for (auto column = symbols.begin(); reversed && column != symbols.end();
             column += line::kLanes) {
          std::reverse(column, column + line::kLanes);
        }
        script.send(symbols);
      };
      Symbols training(line::kLanes * line::kTrainingSymbols, line::kTs1Id);
      std::fill_n(training.begin(), line::kLanes, k(line::kCom));
      training[line::kLanes + telling] =
          telling == 0 ? line::kFirstLaneNumber : line::kLastLaneNumber;
      for (int set = 0; set < 3; ++set) send(training);
      send(framed({k(line::kSdp)}, packet.bytes, {k(line::kEgp)}));
      script.idle(40);
    }
    expect_same(Rig().record(script.rows).packets(), {packet, packet});
  }
}

TEST(Lanes, ATrainingSetNeedsEachOfItsFirstThreeIdentifiers) {
  for (const auto& [kind, id] : {std::pair{Kind::kTs1, line::kTs1Id}, {Kind::kTs2, line::kTs2Id}}) {
    // They follow the comma and the lane's number.
    for (const std::size_t wrong : {2, 3, 4}) {
      Symbols whole(line::kLanes * line::kTrainingSymbols, static_cast<Symbols::value_type>(id));
      std::fill_n(whole.begin(), line::kLanes, k(line::kCom));
      Symbols damaged = whole;
      std::fill_n(&damaged[line::kLanes * wrong], line::kLanes, 0);
      LaneScript script;
      script.idle(20).skip().skip().skip().idle(20);
      script.send(whole).send(damaged).send(whole).idle(40);
      EXPECT_EQ(Rig().record(script.rows).of(kind).size(), 2U) << wrong;
    }
  }
}

TEST(Lanes, SkipSetsOfOneToFiveEvenBackToBack) {
  const Packet packet = numbered(1, 100).front();
  LaneScript script;
  for (std::size_t skps = 1; skps <= 5; ++skps)
    script.idle(20).skip(skps).skip(skps).skip(6 - skps).send(packet);
  script.idle(20);
  script.delay(1, 0, 60);
  script.delay(2, 0, 27);
  const Capture capture = Rig().record(script.rows);
  expect_same(capture.packets(), Packets(5, packet));
  EXPECT_EQ(capture.of(Kind::kSkip).size(), 15U);
  EXPECT_EQ(capture.status.directions[0].errors, 0U);
}

TEST(Lanes, RecoversFromABitSlip) {
  const Packet packet = numbered(1, 100).front();
  for (const bool training : {false, true}) {
    LaneScript script;
    script.train().send(packet).idle(10);
    const std::size_t slip = script.rows.size();
    training ? script.train(5) : script.idle(400).skip();
    script.send(packet).idle(20);
    script.delay(2, slip, 13);
    const Capture capture = Rig().record(script.rows);
    expect_same(capture.packets(), {packet, packet});
    EXPECT_GT(capture.status.directions[0].errors, 0U);
  }
}

TEST(Lanes, FollowsAChangeOfSkewOnceTwoSetsAgree) {
  const Packet packet = numbered(1, 100).front();
  LaneScript script;
  script.train().send(packet).idle(10);
  const std::size_t change = script.rows.size();
  script.idle(20).skip().idle(20).skip().send(packet).idle(20);
  script.delay(3, change, 20);
  expect_same(Rig().record(script.rows).packets(), {packet, packet});
}

TEST(Lanes, OneForgedCommaMovesNothing) {
  const Packet packet = numbered(1, 100).front();
  LaneScript script;
  script.train().idle(10);
  const std::size_t row = script.rows.size() - 4;
  const unsigned forged = (line::kEncoding[0][k(line::kCom)] & 0x3FF) << 3;
  script.rows[row][1] = forged & 0x3FF;
  script.rows[row + 1][1] = forged >> 10;
  script.idle(30).send(packet).idle(20);
  expect_same(Rig().record(script.rows).packets(), {packet});
}

TEST(Lanes, LosingALaneEndsThePacketAndTheLinkComesBackNarrow) {
  const Packet packet = numbered(1, 100).front();
  for (const bool noise : {false, true}) {
    LaneScript wide;
    wide.train().send(packet).send(packet);
    for (std::size_t row = wide.rows.size() - 10; row < wide.rows.size(); ++row)
      wide.rows[row][2].reset();
    LaneScript narrow(1);
    narrow.idle(300).train(4).send(packet).idle(20);
    for (sim::LaneRow row : narrow.rows) {
      if (noise) row[1] = row[2] = row[3] = 0x3F0;
      wide.rows.push_back(row);
    }

    const Capture capture = Rig().record(wide.rows);
    const auto packets = capture.packets();
    ASSERT_EQ(packets.size(), 3U);
    expect_same({packets[0], packets[2]}, {packet, packet});
    EXPECT_TRUE(packets[1].view().has(hw::Error::kDelimiter));
    std::vector<int> widths;
    for (const hw::LinkState& state : states(capture))
      widths.push_back(!state.up ? 0 : state.wide ? 4 : 1);
    EXPECT_EQ(widths, (std::vector{0, 4, 0, 1, 0}));
  }
}

TEST(Lanes, APacketIsCutWhenTheLinkWidensUnderIt) {
  const Packet packet = numbered(1, 100).front();
  for (int shift = 0; shift < 4; ++shift) {
    SCOPED_TRACE(shift);
    LaneScript narrow(1);
    narrow.idle(shift).train().send(framed({k(line::kSdp)}, packet.bytes, {}));
    LaneScript wide;
    wide.train().send(packet).idle(20);
    narrow.rows.insert(narrow.rows.end(), wide.rows.begin(), wide.rows.end());

    const auto packets = Rig().record(narrow.rows).packets();
    ASSERT_EQ(packets.size(), 2U);
    const auto& cut = packets[0].bytes;
    ASSERT_LE(cut.size(), packet.bytes.size());
    EXPECT_TRUE(std::equal(cut.begin(), cut.end(), packet.bytes.begin()));
    EXPECT_TRUE(packets[0].view().has(hw::Error::kLength));
    // Uncut, it would be read on at the new width, up to the training set's comma.
    EXPECT_FALSE(packets[0].view().has(hw::Error::kDelimiter));
    expect_same({packets[1]}, {packet});
  }
}

TEST(Lanes, BitErrorsNeverPassUnflagged) {
  for (const std::uint64_t seed : seeds(6)) {
    SCOPED_TRACE(repeat_hint(seed));
    Rig rig(seed);
    rig.link.speed.lanes = seed % 3 == 0 ? 1 : line::kLanes;
    rig.link.timing = sim::Timing::kPacked;
    rig.link.bit_error_rate = 1e-4;
    const Packets sent = numbered(1000, 60);
    std::size_t good = 0;
    std::size_t bad = 0;
    for (const Saved& record : rig.record(sent).packets()) {
      ++(record.errors == 0 ? good : bad);
      if (record.errors == 0) expect_same({record}, {sent.at(psn_of(record))});
    }
    // A packet has 880 bits, so about 84 of the 1000 are hit.
    EXPECT_GT(good, 850U);
    EXPECT_GT(bad, 40U);
  }
}

// The receiver's assertions end the run if they fail.
TEST(Lanes, AnyBitsStillGiveWholeEvents) {
  constexpr std::array kControls{line::kCom, line::kSdp, line::kSlp, line::kEgp, line::kEbp};
  const Packet packet = numbered(1, 100).front();
  for (const std::uint64_t seed : seeds(6)) {
    SCOPED_TRACE(repeat_hint(seed));
    Random random(seed);
    std::vector<sim::LaneRow> rows;
    // Pieces of links of both widths, each cut off at a random place.
    for (int piece = 0; piece < 200; ++piece) {
      LaneScript script(random.chance(0.5) ? 1 : line::kLanes);
      script.skip().send(packet).send(packet).train(1).send(packet);
      script.delay(0, 0, random.chance(0.2) ? random.below(64) : 0);
      script.rows.resize(random.below(script.rows.size()));
      rows.insert(rows.end(), script.rows.begin(), script.rows.end());
    }
    for (sim::LaneRow& row : rows) {
      for (std::size_t lane = 0; lane < line::kLanes; ++lane) {
        if (random.chance(0.01)) row[lane] = random.below(1024);
        if (random.chance(0.01)) row[lane] = line::kEncoding[0][k(random.pick(kControls))] & 0x3FF;
        if (random.chance(0.001)) row[lane].reset();
      }
    }
    LaneScript clean;
    clean.train(8).send(packet).idle(20);
    rows.insert(rows.end(), clean.rows.begin(), clean.rows.end());

    const auto packets = Rig(seed).record(rows).packets();
    ASSERT_GT(packets.size(), 100U);
    expect_same({packets.back()}, {packet});
  }
}

TEST(Lanes, ADarkLinkClaimsNothing) {
  for (const std::uint64_t seed : seeds(4)) {
    Rig rig(seed);
    const Capture capture = rig.record(std::vector<sim::LaneRow>(100));
    for (const device::DirectionStatus& direction : capture.status.directions)
      EXPECT_EQ(direction.link, hw::LinkState{.rate = hw::Rate::kSdr});
  }
}

TEST(Lanes, ALinkFasterThanTheCoreIsReported) {
  Rig rig;
  sim::LinkOptions fast;
  fast.speed.rate = hw::Rate::kDdr;
  rig.open(sim::transmit_packets(fast, 1,
                                 [] { return std::make_unique<sim::PacketList>(numbered(4, 0)); }));
  const Capture capture = rig.run();
  EXPECT_TRUE(capture.packets().empty());
  EXPECT_EQ(states(capture), std::vector{hw::LinkState{.overrun = true}});
}

TEST(Lanes, AFastCoreTakesASlowLink) {
  Rig rig;
  rig.link.speed.rate = hw::Rate::kQdr;
  const Packets sent = numbered(40, 20, 500);
  rig.open(
      sim::transmit_packets({}, 1, [&sent] { return std::make_unique<sim::PacketList>(sent); }));
  const Capture capture = rig.run();
  expect_same(capture.packets(), sent);
  EXPECT_EQ(capture.status.directions[0].link.rate, hw::Rate::kSdr);
}

}  // namespace
}  // namespace ibscope::testing
