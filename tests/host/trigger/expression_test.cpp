#include <fmt/core.h>
#include <gtest/gtest.h>

#include "ibscope/error.hpp"
#include "ibscope/protocol/builder.hpp"
#include "ibscope/trigger/image.hpp"
#include "support/random_expression.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using namespace protocol;
using ::testing::HasSubstr;
using trigger::Expression;

bool matches(const std::string& text, const Record& record) {
  return Expression::parse(text).matches(Subject(record));
}

std::string refusal(const std::string& text) {
  return message_of<InputError>([&] {
    const Expression expression = Expression::parse(text, "--when");
    trigger::compile_events({&expression, 1}, {}, {});
  });
}

Packet write_with_grh() {
  auto builder = PacketBuilder::transport(kRcRdmaWriteOnly, 19, true);
  std::ranges::copy(std::string_view("hello, world, again"),
                    builder.from(Header::kPayload).begin());
  builder.set(kLrhSlid, 4)
      .set(kBthPsn, 0x123456)
      .set(kRethVa, 0x100000000)
      .set(kGrhSgid, Value{0xFE80} << 112 | 1);
  return {.dir = 1, .bytes = builder.seal()};
}

TEST(Expression, HoldsOrNot) {
  const Packet packet = write_with_grh();
  const Record record = sim::to_record(packet);
  for (const char* text : {"lrh.slid == 4",
                           "infiniband.lrh.slid eq 0x4",
                           "LRH.SLID == 4 AND Dir == 1",
                           "lrh.slid != 5",
                           "lrh.slid >= 4 && lrh.slid <= 4",
                           "lrh.slid > 3",
                           "lrh.slid < 5",
                           "bth.opcode in {1, 6..11}",
                           "bth.opcode in {1 10}",
                           "bth.opcode not in {1, 2}",
                           "bth.opcode == 0b10xx",
                           "bth.opcode in {0b1x1x}",
                           "rc.rdma_write_only",
                           "bth.opcode == rc.rdma_write_only",
                           "bth.psn & 0xff00 == 0x3400",
                           "(bth.psn & 0xff) == 0x56",
                           "bth.psn & 0x10",
                           "bth.psn == 0x12xx56",
                           "lrh.slid > lrh.dlid",
                           "lrh.slid == lrh.dlid + 4",
                           "lrh.dlid - lrh.slid == 0xfffc",
                           "lrh.dlid before lrh.slid",
                           "lrh.slid after lrh.dlid and not lrh.dlid after lrh.slid",
                           "not lrh.slid before lrh.slid",
                           "not lrh.slid != aeth.msn",
                           "payload contains \"o, w\"",
                           "frame contains 12:3x:56",
                           "not payload contains 12:34:56",
                           "not payload contains \"again \"",
                           "not frame contains \"Hello\"",
                           "reth",
                           "reth.va",
                           "bth.a",
                           "bth.a == false",
                           "reth.va > 0xffffffff",
                           "grh.sgid == fe80::1",
                           "grh.sgid[0:2] == fe:80",
                           "frame[6:2] == 00:04",
                           "frame[6-7] == 0x0004",
                           "frame[48] == 0a",
                           "frame[:1] == 0",
                           "payload[18]",
                           "payload[0:5] == \"hello\"",
                           "payload[0:2] == 68:xx",
                           "payload == \"hello, world, again\"",
                           "payload != \"hello\"",
                           "payload[0:18] != \"hello, world, agaX\"",
                           "not ack",
                           "ack == 0",
                           "!error",
                           "error.icrc == 0",
                           "not aeth.msn == 1",
                           "frame.len == 102",
                           "infiniband",
                           "dir == 1 or link and nak",
                           "\xEF\xBB\xBF\tlrh.slid\r\n== 4  # a comment"}) {
    EXPECT_TRUE(matches(text, record)) << text;
  }
  for (const char* text : {"lrh.slid == 5",
                           "lrh.slid < 4",
                           "lrh.slid > 4",
                           "lrh.slid > 65535",
                           "lrh.slid < 0",
                           "aeth",
                           "aeth.msn == 0",
                           "aeth.msn != 0",
                           "aeth.msn >= 0",
                           "bth.opcode == 0b11xx",
                           "bth.psn & 0x1",
                           "bth.psn & 0xff == 0x156",
                           "payload[19]",
                           "payload[18:2] != 00:00",
                           "payload == \"hello\"",
                           "frame[48] == 10",
                           "link",
                           "mad",
                           "link.vl == 0",
                           "error",
                           "(dir == 1 or link) and nak",
                           "skip"}) {
    EXPECT_FALSE(matches(text, record)) << text;
  }
}

TEST(Expression, SyndromesDecideAckRnrAndNak) {
  for (const unsigned syndrome : {0x1F, 0x2C, 0x40, 0x61, 0xE1}) {
    const Packet packet{
        .bytes = PacketBuilder::transport(kRcAcknowledge, 0).set(kAethSyndrome, syndrome).seal()};
    const Record record = sim::to_record(packet);
    EXPECT_EQ(matches("ack", record), syndrome == 0x1F);
    EXPECT_EQ(matches("rnr", record), syndrome == 0x2C);
    EXPECT_EQ(matches("aeth.syndrome.timer == 12", record), syndrome == 0x2C);
    EXPECT_EQ(matches("nak and aeth.syndrome.error_code == 1", record), (syndrome & 0x7F) == 0x61);
  }
}

TEST(Expression, WhatIsNoPacketMatchesOnlyByName) {
  const Record skip{.kind = Kind::kSkip, .dir = 1};
  const Record noise{.kind = Kind::kLineError, .errors = error_bit(hw::Error::kCode)};
  EXPECT_FALSE(matches("dir == 1", skip));
  EXPECT_FALSE(matches("not ack", skip));
  EXPECT_TRUE(matches("skip and dir == 1", skip));
  EXPECT_TRUE(matches("not ts1", skip));
  EXPECT_FALSE(matches("not error.icrc", noise));
  EXPECT_TRUE(matches("error", noise));
  EXPECT_TRUE(matches("line_error", noise));
}

TEST(Expression, AMistakeGetsItsPlaceAndACaret) {
  EXPECT_EQ(refusal("dir == 1 and\r\n\tbth.opcod == 4"),
            "--when:2:2: unknown name 'bth.opcod'; did you mean 'bth.opcode'?\n"
            "   bth.opcod == 4\n"
            "   ^");
}

TEST(Expression, MistakesNameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "expected a field, found the end"},
      {"psn == 1", "did you mean 'bth.psn'"},
      {"bth.opcode == rc.send_onyl", "did you mean 'rc.send_only'"},
      {"lrh.vl == 16", "needs 5 bits, and the field has 4"},
      {"lrh.slid = 4", "write == to compare"},
      {"lrh.slid == 010", "octal"},
      {"4 == lrh.slid", "it comes first"},
      {"lrh.slid in {lrh.dlid}", "expected a value here, and not a field"},
      {"lrh.slid - lrh.dlid < 0", "never below 0"},
      {"lrh.slid - lrh.dlid > -3", "never below 0"},
      {"lrh.vl - lrh.sl == 16", "a difference from 0 to 15"},
      {"lrh.slid < lrh.dlid + 1", "a sum wraps"},
      {"lrh.slid - 1 == 3", "and not a number"},
      {"lrh.slid contains 01", "only bytes and text"},
      {"frame contains \"123456789\"", "has 9 bytes, and the device searches for up to 8"},
      {"frame contains 01 or frame contains 02 or payload contains 01",
       "3 patterns for 'contains', and the device has 2"},
      {"(ack", "expected ')'"},
      {"ack nak", "expected 'and', 'or' or the end"},
      {"bth.psn in {5..1}", "ends below its start"},
      {"bth.psn in {}", "expected a value"},
      {"bth.psn < 0b1x", "only with == and !="},
      {"frame[0:2] == 00:01:02", "is 3 byte(s), and is compared with 2"},
      {"frame[9214:4]", "at most 9216 bytes"},
      {"frame[-2:2]", "an offset from the start"},
      {"frame[3:0]", "empty"},
      {"bth.psn[0]", "is a number"},
      {"payload > 00", "only up to 16 bytes"},
      {"grh.sgid == fe80:::1", "not a GID"},
      {"payload == \"open", "no closing quote"},
      {"ack \x1b[2J", "unexpected character '\\x1b'"},
      {"variant.crc == 1", "works only on a saved trace"},
      {std::string(5000, '(') + "ack", "nested deeper than 100"},
      {std::string(2 << 20, ' '), "limit of 1 MiB"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal(text), HasSubstr(cause));
}

TEST(Compiler, SaysWhatIsNeededAndWhatThereIs) {
  std::string values = "bth.psn in {0";
  for (int psn = 2; psn < 66; psn += 2) values += "," + std::to_string(psn);
  EXPECT_EQ(refusal(values + "}"), "this needs 33 comparators, and the device has 32");

  std::string tangle = "ack";
  for (int i = 0; i < 12; ++i) {
    tangle +=
        fmt::format(" and (lrh.slid == {0} and dir == 0 or lrh.dlid == {0} and error.ebp)", i);
  }
  EXPECT_THAT(refusal(tangle), HasSubstr("and the device has 32 terms and 16 gates"));
}

TEST(Compiler, SharesComparatorsAndJoinsRanges) {
  const Expression when = Expression::parse("bth.opcode in {6, 7, 8..11} and lrh.slid == 4");
  const Expression drop = Expression::parse("not lrh.slid == 4");
  const auto tables = trigger::compile_events(std::array{when, drop}, {}, {});
  EXPECT_EQ(tables.comparators.size(), 2U);
  EXPECT_EQ(tables.terms.size(), 2U);
}

TEST(Expression, MangledTextIsParsedOrRefused) {
  Random random(1);
  const Packets packets = generate_all(varied_traffic(1, 50));
  const Record record = sim::to_record(packets.front());
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = random_expression(random, packets, 2);
    constexpr std::string_view kNoise = "()[]{}&|!=<>.,:-\"x019 \xC2";
    text[random.below(text.size())] = kNoise[random.below(kNoise.size())];
    if (random.chance(0.2)) text.resize(random.below(text.size()));
    try {
      const Expression expression = Expression::parse(text);
      static_cast<void>(expression.matches(Subject(record)));
      trigger::compile_events({&expression, 1}, {}, {});
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_LT(refused, 2950);
}

}  // namespace
}  // namespace ibscope::testing
