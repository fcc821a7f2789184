#include <algorithm>
#include <array>

#include "cells/ib_bench.hpp"

namespace ibscope::testing {
namespace {

// A link on which every lane carries the numbers 0, 1, 2 and so on in place of codes, each lane
// late by its skew. The bench plays the lane monitors: a lane locks at its first marker.
struct DeskewBench : IbBench {
  using IbBench::IbBench;

  // Sends 32 symbols, of which those at `markers` are markers.
  void send(std::initializer_list<int> markers = {8}) {
    const int first_marker = symbols + *markers.begin();
    for (const int start = symbols; symbols < start + 32; symbols += kWordSymbols) {
      const unsigned was_locked = (*this)->locked_i;
      unsigned locked = was_locked & carrying;
      for (std::size_t lane = 0; lane < line::kLanes; ++lane) {
        unsigned marked = 0;
        for (const int marker : markers) {
          const int at = start + marker + skews[lane] - symbols;
          if (at >= 0 && at < kWordSymbols && (carrying >> lane & 1) != 0) marked |= 1U << at;
        }
        if (marked != 0) locked |= 1U << lane;
        (*this)->word_i[lane] = word_from(symbols - skews[lane]);
        (*this)->markers_i[lane] = static_cast<CData>(marked);
      }
      (*this)->signal_i = static_cast<CData>(carrying | noisy);
      (*this)->locked_i = static_cast<CData>(locked);
      (*this)->just_locked_i = static_cast<CData>(locked & ~was_locked);
      step();
      check_word(first_marker);
    }
  }

  // 4, 1, or 0 if the link is down.
  int width() { return (*this)->up_o == 0 ? 0 : (*this)->wide_o != 0 ? 4 : 1; }

  std::array<int, line::kLanes> skews{};
  unsigned carrying = 0b1111;  // The lanes that the link uses
  unsigned noisy = 0;          // Other lanes that have a signal
  bool lined_up = false;  // All lanes were equal to the latest, from the last send()'s marker on
  int shifts = 0;

 private:
  // The numbers that are multiples of seven are not present.
  static std::uint64_t word_from(int first) {
    std::uint64_t word = 0;
    for (int i = 0; i < kWordSymbols; ++i) {
      word |= static_cast<std::uint64_t>((first + i) & kCodeMask) << kCodeBits * i;
      word |= std::uint64_t{(first + i) % 7 != 0} << (kWordBits + i);
    }
    return word;
  }

  void check_word(int first_marker) {
    const int first = symbols - 3 * kWordSymbols - std::ranges::max(skews);
    shifts += (*this)->shifted_o;
    lined_up = lined_up || first <= first_marker;
    for (const std::uint64_t word : (*this)->deskewed_o)
      lined_up = lined_up && word == word_from(first);
  }

  int symbols = 0;
};

TEST(Deskew, LinesUpAnySkewOfSevenSymbolsFromTheFirstMarker) {
  for (int seed = 0; seed < 200; ++seed) {
    DeskewBench bench(seed);
    for (int& skew : bench.skews) skew = static_cast<int>(bench.random.below(8));
    for (int set = 0; set < 2; ++set) {
      bench.send({8 + seed % kWordSymbols});
      ASSERT_EQ(bench.width(), 4);
      ASSERT_TRUE(bench.lined_up);
    }
  }
}

TEST(Deskew, StaysDownAtASkewOfEight) {
  for (std::size_t lane = 0; lane < line::kLanes; ++lane) {
    DeskewBench bench(1);
    bench.skews[lane] = 8;
    bench.send({static_cast<int>(lane)});
    EXPECT_EQ(bench.width(), 0);
  }
}

TEST(Deskew, FollowsANewSkewOnlyWhenTwoMarkersAgree) {
  DeskewBench bench(2);
  bench.skews = {0, 3, 1, 0};
  bench.send();
  bench.shifts = 0;
  for (const int skew : {5, 6}) {
    bench.skews[2] = skew;
    bench.send();
    EXPECT_FALSE(bench.lined_up);
    EXPECT_EQ(bench.shifts, 0);
  }
  bench.send();
  EXPECT_TRUE(bench.lined_up);
  EXPECT_EQ(bench.shifts, 1);
}

// Lane 1's first marker comes together with the second one of the other lanes.
TEST(Deskew, UsesOnlyTheFirstOfMarkersThatComeBackToBack) {
  DeskewBench bench(1);
  bench.skews = {0, 4, 0, 0};
  for (int set = 0; set < 3; ++set) {
    bench.send({0, 4, 8});
    EXPECT_TRUE(bench.lined_up);
  }
}

TEST(Deskew, AnOuterLaneAloneMakesA1xLink) {
  for (unsigned carrying = 1; carrying < 0b1111; ++carrying) {
    for (const bool noise : {false, true}) {
      DeskewBench bench(static_cast<int>(carrying));
      bench.carrying = carrying;
      bench.noisy = noise ? 0b0010 & ~carrying : 0;
      const int width = carrying == 0b0001 || carrying == 0b1000 ? 1 : 0;
      // Beside lanes with a signal it takes a second marker, since they might still lock.
      bench.send();
      EXPECT_EQ(bench.width(), noise ? 0 : width);
      bench.send();
      EXPECT_EQ(bench.width(), width);
      EXPECT_EQ(bench->on_last_lane_o, carrying == 0b1000);
    }
  }
}

TEST(Deskew, ALostLaneOrAResetTakesTheLinkDownUntilTheNextMarker) {
  for (const bool by_reset : {false, true}) {
    DeskewBench bench(1);
    bench.send();
    if (by_reset) {
      bench->step_i = 0;
      bench.reset(1);
    } else {
      bench.carrying = 0b1011;
      bench.send();
      bench.carrying = 0b1111;
    }
    EXPECT_EQ(bench.width(), 0);
    bench.skews = {2, 0, 7, 1};
    bench.send();
    EXPECT_EQ(bench.width(), 4);
    EXPECT_TRUE(bench.lined_up);
  }
}

}  // namespace
}  // namespace ibscope::testing
