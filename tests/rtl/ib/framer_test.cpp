#include "ibscope/protocol/builder.hpp"
#include "random.hpp"
#include "rtl/ib/lane_script.hpp"
#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

using hw::Error;

class Framer : public ::testing::TestWithParam<std::uint32_t> {
 protected:
  Framer() : script(GetParam()) {
    script.train().idle(3);
    rig.link.speed.lanes = GetParam();
    rig.link.timing = sim::Timing::kPacked;
  }
  Capture record() { return rig.record(script.idle(20).rows); }

  LaneScript script;
  Rig rig;
  const Packet packet = numbered(1, 16).front();
};

TEST_P(Framer, EveryLengthWithRightAndWrongCrcs) {
  Random random(1);
  Packets sent;
  for (std::size_t length = 0; length < 140; ++length) {
    for (std::uint8_t next_header = 0; next_header < 5; ++next_header) {
      Packet odd{.kind = next_header == 4 ? Kind::kLinkPacket : Kind::kDataPacket};
      for (std::size_t i = 0; i < length; ++i)
        odd.bytes.push_back(static_cast<std::uint8_t>(random.bits()));
      if (length >= 8) {
        protocol::write_bits(odd.bytes, protocol::kLrhLnh.bit, protocol::kLrhLnh.bits, next_header);
        protocol::write_bits(odd.bytes, protocol::kLrhPktlen.bit, protocol::kLrhPktlen.bits,
                             length / 4);
      }
      sent.push_back(odd);
      if (length >= 2) protocol::reseal_variant_crc(odd.bytes);
      sent.push_back(odd);
    }
  }
  const Capture capture = rig.record(sent);
  expect_same(capture.packets(), sent);
  EXPECT_TRUE(capture.of(Kind::kLineError).empty());
}

TEST_P(Framer, EveryBitCountsInTheCrcsUnlessItIsVariant) {
  Packets sent;
  for (const bool grh : {false, true}) {
    const auto good = protocol::PacketBuilder::transport(protocol::kRcSendOnly, 4, grh).seal();
    for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
      Packet& flipped = sent.emplace_back(Packet{.bytes = good});
      flipped.bytes[bit / 8] ^= static_cast<std::uint8_t>(1 << bit % 8);
    }
  }
  expect_same(rig.record(sent).packets(), sent);
}

TEST_P(Framer, TheLongestPacketIsWholeAndALongerOneIsCut) {
  const Packet longest{.bytes =
                           protocol::PacketBuilder::transport(protocol::kRcSendOnly, 8164).seal()};
  ASSERT_EQ(longest.bytes.size(), 8190U);
  Packet overlong = longest;
  overlong.bytes.resize(9002, 0x5A);
  for (const bool codes : {false, true}) {
    rig.settings.codes = codes;
    const auto packets = rig.record({longest, overlong, packet}).packets();
    ASSERT_EQ(packets.size(), 3U);
    expect_same({packets[0], packets[2]}, {longest, packet});
    EXPECT_TRUE(packets[1].view().has(Error::kLength));
    EXPECT_EQ(packets[1].bytes, std::vector(overlong.bytes.begin(), overlong.bytes.begin() + 8192));
  }
}

TEST_P(Framer, AStartOrACommaEndsAnOpenPacket) {
  const Symbols endless = framed({k(line::kSdp)}, packet.bytes, {0x77});
  script.send(endless).send(packet).send(endless).skip().send(packet);
  const Capture capture = record();
  const auto packets = capture.packets();
  ASSERT_EQ(packets.size(), 4U);
  expect_same({packets[1], packets[3]}, {packet, packet});
  for (const Saved& cut : {packets[0], packets[2]}) {
    EXPECT_TRUE(cut.view().has(Error::kDelimiter));
    EXPECT_EQ(cut.bytes.size(), packet.bytes.size() + 1);
  }
  EXPECT_EQ(capture.of(Kind::kSkip).size(), 1U);
}

TEST_P(Framer, AnEndWithoutAStartIsALineError) {
  script.send(framed({0x11}, packet.bytes, {k(line::kEgp)})).idle(9);
  script.send(framed({0x11}, packet.bytes, {k(line::kEbp)})).send(packet);
  const Capture capture = record();
  expect_same(capture.packets(), {packet});
  ASSERT_EQ(capture.of(Kind::kLineError).size(), 2U);
  EXPECT_EQ(capture.of(Kind::kLineError)[0].errors, error_bit(Error::kDelimiter));
}

TEST_P(Framer, ABadCodeBetweenPacketsIsALineErrorThatCanTrigger) {
  script.idle(8);
  script.rows[script.rows.size() - 4][GetParam() - 1] = 0x3FF;
  script.idle(30).send(packet);
  rig.trigger_on("error.code");
  const Capture capture = record();
  expect_same(capture.packets(), {packet});
  EXPECT_EQ(capture.trigger().value().kind, Kind::kLineError);
}

INSTANTIATE_TEST_SUITE_P(Lanes, Framer, ::testing::Values(1U, 4U),
                         ::testing::PrintToStringParamName());

TEST(WideFramer, AStartOnAnotherLaneIsALineError) {
  LaneScript script;
  script.train().send(Symbols{0, k(line::kSdp), 0, 0}).idle(20);
  const Capture capture = Rig().record(script.rows);
  EXPECT_TRUE(capture.packets().empty());
  EXPECT_EQ(capture.of(Kind::kLineError).size(), 1U);
}

}  // namespace
}  // namespace ibscope::testing
