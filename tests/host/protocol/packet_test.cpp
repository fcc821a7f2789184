#include <gtest/gtest.h>
#include <infiniband/mad.h>

#include "../../../host/infiniband/reflected_crc.hpp"
#include "ibscope/protocol/builder.hpp"
#include "ibscope/protocol/crc.hpp"
#include "ibscope/protocol/line.hpp"
#include "random.hpp"

namespace ibscope::protocol {
namespace {

TEST(Crc, OnlyTheVariantOneCoversWhatASwitchMayChange) {
  for (const bool has_grh : {false, true}) {
    std::vector<std::uint8_t> bytes = PacketBuilder::transport(4, 16, has_grh).seal();
    EXPECT_EQ(check_packet(Kind::kDataPacket, bytes), 0);
    bytes[0] ^= 0x10;  // The VL, which a switch may change
    EXPECT_EQ(check_packet(Kind::kDataPacket, bytes), error_bit(hw::Error::kVcrc));
    bytes[bytes.size() - 7] ^= 1;
    reseal_variant_crc(bytes);
    EXPECT_EQ(check_packet(Kind::kDataPacket, bytes), error_bit(hw::Error::kIcrc));
  }
}

template <typename Crc, Crc kPolynomial>
void expect_the_definition() {
  Random random(1);
  std::vector<std::uint8_t> bytes;
  auto wanted = static_cast<Crc>(~0U);
  while (bytes.size() < 300) {
    ReflectedCrc<Crc, kPolynomial> fastest, portable;
    const std::size_t cut = random.below(std::min<std::size_t>(bytes.size(), 20) + 1);
    fastest.add(Bytes(bytes).first(cut));
    fastest.add(Bytes(bytes).subspan(cut));
    portable.add_portably(bytes);
    ASSERT_EQ(fastest.result(), static_cast<Crc>(~wanted)) << bytes.size();
    ASSERT_EQ(portable.result(), fastest.result()) << bytes.size();
    wanted ^= bytes.emplace_back(static_cast<std::uint8_t>(random.bits()));
    for (int bit = 0; bit < 8; ++bit)
      wanted = static_cast<Crc>(wanted >> 1 ^ ((wanted & 1) != 0 ? kPolynomial : 0));
  }
}

TEST(Crc, BothPathsAgreeWithTheDefinition) {
  expect_the_definition<std::uint16_t, 0xD008>();
  expect_the_definition<std::uint32_t, 0xEDB88320>();
}

TEST(Fields, TheMadHeaderIsWhereLibibmadHasIt) {
  Random random(2);
  std::array<std::uint8_t, kMadPacketBytes> mad{};
  for (std::uint8_t& byte : mad) byte = static_cast<std::uint8_t>(random.bits());
  const auto theirs = [&mad](MAD_FIELDS field) { return mad_get_field(mad.data(), 0, field); };
  EXPECT_EQ(read_field(mad, kMadBaseversion), theirs(IB_MAD_BASEVER_F));
  EXPECT_EQ(read_field(mad, kMadMgmtclass), theirs(IB_MAD_MGMTCLASS_F));
  EXPECT_EQ(read_field(mad, kMadClassversion), theirs(IB_MAD_CLASSVER_F));
  EXPECT_EQ(read_field(mad, kMadMethod), theirs(IB_MAD_RESPONSE_F) << 7 | theirs(IB_MAD_METHOD_F));
  EXPECT_EQ(read_field(mad, kMadStatus), theirs(IB_MAD_STATUS_F));
  EXPECT_EQ(read_field(mad, kMadAttributeid), theirs(IB_MAD_ATTRID_F));
  EXPECT_EQ(read_field(mad, kMadAttributemodifier), theirs(IB_MAD_ATTRMOD_F));
  EXPECT_TRUE(read_bits(mad, kMadTransactionid.bit, 64) ==
              mad_get_field64(mad.data(), 0, IB_MAD_TRID_F));
}

TEST(Layout, ExtendedHeadersFollowEachOther) {
  const auto bytes = PacketBuilder::transport(kXrcRdmaWriteOnlyWithImmediate, 5, true).seal();
  const Layout layout(Kind::kDataPacket, bytes);
  EXPECT_EQ(layout.offset(Header::kBth), 48U);
  EXPECT_EQ(layout.offset(Header::kXrceth), 60U);
  EXPECT_EQ(layout.offset(Header::kReth), 64U);
  EXPECT_EQ(layout.offset(Header::kImmdt), 80U);
  EXPECT_EQ(layout.from(Header::kPayload).size(), 5U);
  EXPECT_FALSE(layout.has(Header::kAeth));
  EXPECT_EQ(bytes.size(), 98U);
  EXPECT_EQ(check_packet(Kind::kDataPacket, bytes), 0);
}

// Two codes that IEEE 802.3 prints, and the run length that the code promises.
TEST(LineCode, IsThatOfTheStandard) {
  const auto written = [](bool positive, unsigned symbol) {
    std::string bits;
    for (int i = 0; i < 10; ++i)
      bits += (line::kEncoding[positive][symbol] >> i & 1) != 0 ? '1' : '0';
    return bits;
  };
  EXPECT_EQ(written(false, line::kControl | line::kCom), "0011111010");
  EXPECT_EQ(written(true, 0xEB), "1101001000");
  for (const bool positive : {false, true}) {
    for (unsigned first = 0; first < 256; ++first) {
      const bool between = line::kEncoding[positive][first] >> 10 != 0;
      for (unsigned second = 0; second < 256; ++second) {
        const std::string bits = written(positive, first) + written(between, second);
        for (const char* never : {"111111", "000000", "0011111", "1100000"}) {
          ASSERT_EQ(bits.find(never), std::string::npos) << first << ", " << second;
        }
      }
    }
  }
}

}  // namespace
}  // namespace ibscope::protocol
