#include "ibscope/trigger/memory.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "support/random_keys.hpp"

namespace ibscope::testing {
namespace {

constexpr std::uint32_t kKeys = hw::sequencer::kMaxKeys;

trigger::Entries keyed_table() { return {{.key_widths = {64}}, kKeys}; }

TEST(KeyTable, HoldsItsFullNumberOfKeysThatCountInAnyBits) {
  Random random(1);
  for (std::uint32_t low = 0; low < 54; ++low) {
    // Two fields count, as the LIDs and the PSNs of some connections do.
    for (const std::uint32_t low_bits : {10, 8, 5, 2}) {
      trigger::Entries table = keyed_table();
      const std::uint64_t base = random.bits();
      const auto high = static_cast<std::uint32_t>(random.between(low + low_bits, 54 + low_bits));
      for (std::uint64_t i = 0; i < kKeys; ++i)
        table.store(base + (i % (1U << low_bits) << low) + (i >> low_bits << high % 64), 0);
      ASSERT_EQ(table.size(), kKeys) << low << " " << low_bits << " " << high;
    }
  }
}

TEST(KeyTable, LosesNoRandomKeyWhileItStaysFull) {
  Random random(1);
  trigger::Entries table = keyed_table();
  std::vector<std::uint64_t> live(kKeys);
  for (std::uint64_t i = 0; i < number_from("IBSCOPE_KEYS", 200'000); ++i) {
    std::uint64_t& key = live[i < kKeys ? i : random.below(kKeys)];
    table.forget(key);
    ASSERT_TRUE(table.store(key = random.bits(), 0)) << i;
  }
}

TEST(KeyTable, UsuallyTakesTwiceItsNumberOfRandomKeysBeforeItLosesOne) {
  Random random(1);
  std::vector<std::size_t> sizes;
  for (int i = 0; i < 101; ++i) {
    trigger::Entries table = keyed_table();
    while (table.store(random.bits(), 0)) {
    }
    sizes.push_back(table.size());
  }
  std::ranges::sort(sizes);
  EXPECT_GE(sizes[sizes.size() / 2], 2 * kKeys);
}

TEST(KeyTable, LosesNoKeyOfAWindowOfPsnsThatMovesOn) {
  for (const std::uint64_t connections : {1, 10, 1024}) {
    Random random(connections);
    trigger::Entries table = keyed_table();
    std::vector<std::uint64_t> firsts(connections);
    for (std::uint64_t& first : firsts) first = random.below(48) << 32 | random.below(1 << 23);
    const auto key = [&](std::uint64_t i) { return firsts[i % connections] + i / connections; };
    for (std::uint64_t i = 0; i < number_from("IBSCOPE_KEYS", 200'000); ++i) {
      if (i >= kKeys) table.forget(key(i - kKeys));
      ASSERT_TRUE(table.store(key(i), 0)) << connections << " " << i;
    }
  }
}

TEST(KeyTable, HasOneSlotInEachBankForKeysThatCollide) {
  Random random(1);
  const auto keys = colliding_keys(random, hw::kKeyWays + 1);
  trigger::Entries table = keyed_table();
  for (const std::uint64_t key : keys) EXPECT_EQ(table.store(key, 0), key != keys.back());
  table.forget(keys[2]);
  EXPECT_TRUE(table.store(keys.back(), 0));
  EXPECT_TRUE(table.is_lossy());
  table.wipe();
  EXPECT_FALSE(table.is_lossy());
}

TEST(KeyLayout, GivesEachBitOfEachFieldAPlaceOfItsOwn) {
  for (std::uint32_t a = 1; a <= 62; ++a) {
    for (std::uint32_t b = 1; a + b < 64; ++b) {
      protocol::Value taken = 0;
      for (const trigger::KeyPart& part : trigger::lay_out_key({a, b, 64 - a - b})) {
        ASSERT_LE(part.key_bit % 32 + part.bits, 32U);
        taken += protocol::ones(part.bits) << part.key_bit;
      }
      ASSERT_TRUE(taken == UINT64_MAX) << a << " " << b;
    }
  }
}

}  // namespace
}  // namespace ibscope::testing
