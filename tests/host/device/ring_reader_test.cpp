#include "ibscope/device/ring_reader.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "ibscope/device/transport.hpp"
#include "ibscope/error.hpp"
#include "random.hpp"

extern "C" unsigned kind_as_c_sees_it(const void* header);

namespace ibscope::device {
namespace {

TEST(RingReader, JoinsARecordThatWraps) {
  std::vector<std::uint8_t> ring(96);
  std::iota(ring.begin(), ring.end(), 0);
  store_little(&ring[0], hw::RecordHeader{.length = 48, .original_length = 48}.pack());
  RingReader reader(ring, -5);
  Record record;
  EXPECT_FALSE(reader.next(48, record));
  ASSERT_TRUE(reader.next(64, record));
  EXPECT_EQ(record.time_ns, 0U);

  std::iota(ring.begin(), ring.end(), 0);
  store_little(&ring[64],
               hw::RecordHeader{.time_ns = 12, .length = 18, .original_length = 18}.pack());
  ASSERT_TRUE(reader.next(112, record));
  EXPECT_EQ(record.time_ns, 7U);
  EXPECT_EQ(std::vector(record.bytes.begin() + 14, record.bytes.end()),
            (std::vector<std::uint8_t>{94, 95, 0, 1}));
}

TEST(RingReader, TrustsNothingInTheRing) {
  Random random(1);
  std::vector<std::uint8_t> ring(4096);
  int records = 0;
  int faults = 0;
  for (int round = 0; round < 2000; ++round) {
    for (std::uint8_t& byte : ring)
      byte = static_cast<std::uint8_t>(random.chance(0.1) ? random.bits() : 0);
    RingReader reader(ring, 0);
    try {
      if (round % 2 == 0) {
        const std::uint64_t end = 32 + random.below(400) * 16;
        store_little(&ring[(end - 32) % ring.size()],
                     hw::RecordHeader{.kind = Kind::kEnd, .previous_granules = 3}.pack());
        const auto window = reader.find_window(end, random.below(5000), random.below(5000));
        reader.seek_oldest(window.anchor, window.earliest);
      }
      const std::uint64_t committed = reader.position() + random.below(4500);
      for (Record record; reader.next(committed, record);) ++records;
    } catch (const IoError&) {
      ++faults;
    }
  }
  EXPECT_GT(records, 1000);
  EXPECT_GT(faults, 1000);
}

TEST(Device, RefusesWhatIsNoBusEngine) {
  struct Unplugged : Transport {
    std::uint32_t read(std::uint32_t) override { return UINT32_MAX; }
    void write(std::uint32_t, std::uint32_t) override { ADD_FAILURE() << "it was written to"; }
    Ring allocate_ring(std::uint64_t, std::uint32_t) override { return {}; }
    void wait() override {}
    std::int64_t epoch_ns() override { return 0; }
  };
  EXPECT_THROW(open_engine(std::make_shared<Unplugged>(), "gone"), IoError);
}

TEST(Generated, TheCHeaderAgreesWithTheCppOne) {
  const hw::Uint128 header =
      hw::RecordHeader{.original_length = 0x3FFF, .kind = Kind::kGap, .errors = 0xFF}.pack();
  EXPECT_EQ(kind_as_c_sees_it(&header), static_cast<unsigned>(Kind::kGap));
}

}  // namespace
}  // namespace ibscope::device
