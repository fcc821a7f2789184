#include <map>

#include "rtl/ib/lane_script.hpp"
#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

constexpr unsigned kCodeMask = 0x3FF;

// The symbol that each code stands for at one disparity.
std::map<unsigned, unsigned> meanings(bool positive) {
  std::map<unsigned, unsigned> symbols;
  for (unsigned symbol = 0; symbol < 512; ++symbol) {
    if (const unsigned entry = line::kEncoding[positive][symbol])
      symbols[entry & kCodeMask] = symbol;
  }
  return symbols;
}

// Each code is the second byte of a packet of its own, on a 1X link. The first byte is D0.0 as
// sent at the wanted disparity, which it leaves as it was whatever came before.
TEST(Decoder, EveryCodeAtBothDisparities) {
  for (const bool positive : {false, true}) {
    const auto right = meanings(positive);
    const auto wrong = meanings(!positive);
    ASSERT_EQ(right.size(), 268U);
    const auto is_framing = [&](unsigned code) {
      const auto& table = right.contains(code) ? right : wrong;
      for (const unsigned symbol : {line::kCom, line::kSdp, line::kSlp, line::kEgp, line::kEbp}) {
        if (table.contains(code) && table.at(code) == k(symbol)) return true;
      }
      return false;
    };

    LaneScript script(1);
    std::vector<unsigned> sent;
    for (unsigned code = 0; code <= kCodeMask; ++code) {
      if (is_framing(code)) continue;
      script.idle(40).skip().send(Symbols{k(line::kSdp), 0, 0, 0, k(line::kEgp)});
      const std::size_t row = script.rows.size() - 3;
      script.rows[row - 1][0] = line::kEncoding[positive][0] & kCodeMask;
      script.rows[row][0] = code;
      sent.push_back(code);
    }
    Rig rig;
    rig.settings.codes = true;
    const auto packets = rig.record(script.idle(20).rows).packets();

    ASSERT_EQ(packets.size(), sent.size());
    for (std::size_t i = 0; i < sent.size(); ++i) {
      const unsigned code = sent[i];
      SCOPED_TRACE(code);
      const bool valid = right.contains(code) || wrong.contains(code);
      const hw::RawCode expected{static_cast<std::uint16_t>(code), !valid,
                                 valid && !right.contains(code)};
      ASSERT_EQ(packets[i].codes.at(1), expected.pack());
      EXPECT_EQ(packets[i].view().has(hw::Error::kCode), !valid);
      EXPECT_TRUE(packets[i].view().has(hw::Error::kDisparity) || !expected.disparity_error);
      if (!valid) continue;
      const unsigned symbol = (right.contains(code) ? right : wrong).at(code);
      EXPECT_EQ(packets[i].bytes[1], symbol & 0xFF);
      EXPECT_EQ(packets[i].view().has(hw::Error::kDelimiter), symbol >= line::kControl);
    }
  }
}

TEST(Decoder, RawCodesAreThoseOfTheBytes) {
  Rig rig;
  rig.settings.codes = true;
  rig.link.directions[0].inverted = 0b1001;
  auto traffic = varied_traffic(1, 200);
  traffic.load = 0.2;
  const Packets sent = generate_all(traffic);
  const auto packets = rig.record(sent).packets();
  expect_same(packets, sent);
  for (const Saved& packet : packets) {
    ASSERT_EQ(packet.codes.size(), packet.bytes.size());
    for (std::size_t i = 0; i < packet.codes.size(); ++i) {
      const auto is_code = [&](bool positive) {
        return packet.codes[i] == (line::kEncoding[positive][packet.bytes[i]] & kCodeMask);
      };
      ASSERT_TRUE(is_code(false) || is_code(true));
    }
  }
}

}  // namespace
}  // namespace ibscope::testing
