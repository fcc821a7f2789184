#include <Vcommon_cells.h>
#include <zlib.h>

#include <array>
#include <cstring>
#include <deque>
#include <vector>

#include "cells/block_bench.hpp"

namespace ibscope::testing {
namespace {

struct CommonBench : BlockBench<Vcommon_cells> {
  explicit CommonBench(int seed) : BlockBench(seed) {
    for (int fifo : {0, 1}) (*this)->fifo_push_i[fifo] = (*this)->fifo_pop_i[fifo] = 0;
    reset();
  }
  std::uint16_t drive_data() { return (*this)->data_i = static_cast<SData>(random.bits()); }
};

// The parameter is 0 for sync_fifo, and 1 for deep_fifo.
class Fifo : public ::testing::TestWithParam<int> {
 protected:
  static constexpr std::size_t kDepth = 8;
  const int fifo = GetParam();
  const bool deep = fifo == 1;
};

TEST_P(Fifo, GivesEachWordOnceInOrderAndOnTime) {
  struct Word {
    std::uint16_t data;
    int visible_from;
  };
  constexpr std::array kShares{0.1, 0.5, 1.0};
  for (int seed = 0; seed < 9; ++seed) {
    CommonBench bench(seed);
    std::deque<Word> words;
    for (int cycle = 0; cycle < 1000; ++cycle) {
      const bool valid = !words.empty() && words.front().visible_from <= cycle;
      const std::size_t level = words.size() - (deep && valid ? 1 : 0);
      ASSERT_EQ(bench->fifo_valid_o[fifo], valid) << "cycle " << cycle;
      ASSERT_EQ(bench->fifo_level_o[fifo], level) << "cycle " << cycle;
      ASSERT_TRUE(!valid || bench->fifo_data_o[fifo] == words.front().data) << "cycle " << cycle;

      const bool push = level < kDepth && bench.random.chance(kShares[seed % 3]);
      const bool pop = valid && bench.random.chance(kShares[seed / 3]);
      bench->fifo_push_i[fifo] = push;
      bench->fifo_pop_i[fifo] = pop;
      bench->rst_i = bench.random.chance(0.005);
      if (push) words.push_back({bench.drive_data(), cycle + (deep ? 3 : 2)});
      if (pop) words.pop_front();
      if (bench->rst_i != 0) words.clear();
      bench.tick();
    }
  }
}

TEST_P(Fifo, AssertsOnUnderflowAndOnOverflow) {
  CommonBench bench(1);
  bench->fifo_pop_i[fifo] = 1;
  bench.tick();
  EXPECT_TRUE(bench.take_failed_assertion());

  bench->fifo_pop_i[fifo] = 0;
  bench.reset();
  bench->fifo_push_i[fifo] = 1;
  for (std::size_t word = 0; word < kDepth + (deep ? 1 : 0); ++word) bench.tick();
  EXPECT_FALSE(bench.take_failed_assertion());
  bench.tick();
  EXPECT_TRUE(bench.take_failed_assertion());
}

INSTANTIATE_TEST_SUITE_P(Cell, Fifo, ::testing::Values(0, 1),
                         [](const auto& test) { return test.param == 0 ? "Sync" : "Deep"; });

TEST(Cell, RamAndRomHoldTheirDataUntilTheNextRead) {
  CommonBench bench(1);
  std::array<std::uint16_t, 16> ram{};
  bench->write_i = 1;
  for (std::size_t address = 0; address < ram.size(); ++address) {
    bench->write_address_i = static_cast<CData>(address);
    ram[address] = bench.drive_data();
    bench.tick();
  }

  int ram_data = 0;
  int rom_data = 0;
  for (int cycle = 0; cycle < 500; ++cycle) {
    const auto from = bench->read_address_i = static_cast<CData>(bench.random.below(16));
    const auto to = bench->write_address_i = static_cast<CData>(bench.random.below(16));
    bench->read_i = cycle == 0 || bench.random.chance(0.5);
    bench->write_i = from != to && bench.random.chance(0.5);
    const std::uint16_t data = bench.drive_data();
    if (bench->write_i != 0) ram[to] = data;
    if (bench->read_i != 0) {
      ram_data = ram[from];
      rom_data = (15 - to) << 4 | (15 - from);
    }
    bench.tick();
    ASSERT_EQ(bench->ram_data_o, ram_data);
    ASSERT_EQ(bench->rom_data_o, rom_data);
  }
}

TEST(Cell, ASynchroniserTakesTwoEdges) {
  CommonBench bench(1);
  for (int cycle = 0; cycle < 20; ++cycle) {
    const std::uint16_t before = bench->data_i;
    bench.drive_data();
    bench.tick();
    ASSERT_EQ(bench->synced_o, before);
  }
}

// The words are numbered. The read clock's period is 100, and it is reset once on the way.
TEST(Cell, AStreamCrossesWholeOrSaysThatItOverran) {
  for (const int write_period : {26, 50, 90, 100, 101, 134, 1000}) {
    CommonBench bench(write_period);
    int written = 0;
    int next = 0;  // The word that should come next
    int overruns = 0;
    bool may_skip = false;
    bench->data_i = 0;
    for (int cycle = 0; cycle < 1000; ++cycle) {
      for (; written * write_period < cycle * 100; bench->data_i = static_cast<SData>(++written))
        bench.tick(bench->stream_clk_i);
      bench->rst_i = cycle >= 500 && cycle < 503;
      bench.tick();

      overruns += bench->stream_overrun_o;
      may_skip |= bench->rst_i != 0 || bench->stream_overrun_o != 0;
      if (bench->stream_valid_o == 0) continue;
      ASSERT_TRUE(bench->stream_data_o == next || (may_skip && bench->stream_data_o > next))
          << "word " << bench->stream_data_o << " came in place of " << next;
      next = bench->stream_data_o + 1;
      may_skip = false;
    }
    EXPECT_EQ(overruns != 0, write_period < 100);
    EXPECT_TRUE(overruns != 0 || written - next <= 2) << "the last words did not come";
  }
}

TEST(Cell, ACrcStepAgreesWithZlibAtEveryLength) {
  constexpr std::size_t kBeatBytes = 16;
  CommonBench bench(1);
  for (std::size_t length = 0; length < 70; ++length) {
    for (const bool good : {true, false}) {
      std::vector<std::uint8_t> message(length);
      for (std::uint8_t& byte : message) byte = static_cast<std::uint8_t>(bench.random.bits());
      const auto crc = crc32_z(0, message.data(), length);
      for (int i = 0; i < 4; ++i) message.push_back(static_cast<std::uint8_t>(crc >> 8 * i));
      if (!good) message[bench.random.below(message.size())] ^= 0x10;

      bench->crc_count_i = static_cast<CData>(message.size() % kBeatBytes);
      message.resize((message.size() / kBeatBytes + 1) * kBeatBytes);
      for (std::size_t at = 0; at < message.size(); at += kBeatBytes) {
        std::memcpy(bench->crc_data_i.data(), &message[at], kBeatBytes);
        bench->crc_first_i = at == 0;
        bench->crc_valid_i = 1;
        bench.tick();
        bench->crc_valid_i = 0;
        while (bench.random.chance(0.3)) bench.tick();
      }
      ASSERT_EQ(bench->crc_good_o, good) << length << " bytes";
    }
  }
}

}  // namespace
}  // namespace ibscope::testing
