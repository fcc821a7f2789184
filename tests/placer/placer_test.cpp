#include "placer.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <set>
#include <sstream>
#include <tuple>

#include "tolls.hpp"

namespace ibscope::placer {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr int kSide = 12;
constexpr int kRamRow = 5;

struct Spot {
  int x = 0;
  int y = 0;
  int position = 0;
};

// Logic, with one row of block RAMs through it.
std::string small_part() {
  std::string text;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) text += fmt::format("site {:d} {} {}\n", y == kRamRow, x, y);
  }
  return text;
}

std::vector<Spot> placed(const std::string& design, float period_ns = 100) {
  std::istringstream description(small_part() + design);
  std::stringstream places, log;
  place(description, period_ns, 1, places, log);
  std::vector<Spot> spots;
  for (Spot spot; places >> spot.x >> spot.y >> spot.position;) spots.push_back(spot);
  return spots;
}

int tiles_between(Spot a, Spot b) { return std::abs(a.x - b.x) + std::abs(a.y - b.y); }

// 24 by 24 LUTs, each of which feeds the next in its row and in its column.
constexpr int kMeshSide = 24, kMeshLuts = kMeshSide * kMeshSide;

std::vector<std::pair<int, int>> mesh_wires() {
  std::vector<std::pair<int, int>> wires;
  for (int i = 0; i < kMeshLuts; ++i) {
    if ((i + 1) % kMeshSide != 0) wires.emplace_back(i, i + 1);
    if (i + kMeshSide < kMeshLuts) wires.emplace_back(i, i + kMeshSide);
  }
  return wires;
}

std::string mesh() {
  std::string text;
  for (int i = 0; i < kMeshLuts; ++i) text += "group 0 1\nlut 0 0\n";
  for (const auto& [from, to] : mesh_wires()) {
    text += fmt::format("net {} 0 0\nsink {} 0 0\n", from, to);
  }
  return text;
}

TEST(Placer, UnfoldsAMesh) {
  const std::vector<Spot> spots = placed(mesh());
  ASSERT_EQ(spots.size(), std::size_t{kMeshLuts});
  int length = 0;
  for (const auto& [from, to] : mesh_wires()) length += tiles_between(spots[from], spots[to]);
  // Laid out evenly, a wire is half a tile long. At random it is eight.
  EXPECT_LT(length, std::ssize(mesh_wires()) * 3 / 4);
}

TEST(Placer, ShortensAPathOnlyIfItIsLate) {
  const auto corners_apart = [](float period_ns) {
    const std::string path = fmt::format("net 0 0 0\nsink {} 0 0\nend 4\n", kMeshLuts - 1);
    const std::vector<Spot> spots = placed(mesh() + path, period_ns);
    return tiles_between(spots.front(), spots.back());
  };
  EXPECT_GT(corners_apart(100), 8);
  EXPECT_LT(corners_apart(5), 3);
}

TEST(Tolls, RiseOnlyWhereAndWhichWayTooManyWiresGo) {
  const Design design{.width = 40, .height = 40};
  const Point west{5, 10}, east{35, 10};
  const auto after_a_bus_of = [&](std::size_t bits) {
    Tolls tolls(design);
    for (int round = 0; round < 10; ++round)
      tolls.update(std::vector(bits, Wire{{.group = 0}, {.group = 1}}), {west, east});
    return tolls;
  };
  EXPECT_EQ(after_a_bus_of(32).per_tile(west, east).x, 0);

  const Tolls tolls = after_a_bus_of(256);
  EXPECT_GT(tolls.per_tile(west, east).x, 1);
  EXPECT_EQ(tolls.per_tile(east, west).x, 0);
  EXPECT_EQ(tolls.per_tile({20, 5}, {20, 15}).y, 0);
  EXPECT_NEAR(tolls.per_tile({5, 20}, {35, 20}).x, 0, 1e-3);
  // A wire beside the bus gains by moving away from it.
  EXPECT_LT(tolls.slope({5, 12}, {35, 12}).y, -1);
  EXPECT_GT(tolls.slope({5, 8}, {35, 8}).y, 1);
}

TEST(Wiring, LeadsAwayFromTheDriver) {
  const Design design{.nets = {{.pins = {{.group = 1}, {.group = 2}, {.group = 0}}}}};
  std::vector<std::pair<int, int>> ends;
  for (const auto& [from, to] : shortest_wires(design, {{9, 0}, {0, 0}, {4, 0}}))
    ends.emplace_back(from.group, to.group);
  EXPECT_THAT(ends, ::testing::ElementsAre(std::pair(1, 2), std::pair(2, 0)));
}

TEST(Placer, KeepsTheRulesOfTilesAndBlocks) {
  constexpr int kFlops = 400, kPairs = 60, kChains = 8, kChainLuts = 20, kRams = 10;
  const auto reset_of = [](int flop) { return flop % 3; };
  const auto enable_of = [](int flop) { return flop % 2; };
  std::string text;
  for (int i = 0; i < kFlops; ++i) {
    text += fmt::format("group 0 1\nflop 0 1 {} {}\n", reset_of(i), enable_of(i));
  }
  for (int i = 0; i < kPairs; ++i) text += "group 0 2\nlut 0 1\nlut 1 0\n";
  for (int i = 0; i < kChains; ++i) {
    text += "group 0 8\n";
    for (int lut = 0; lut < kChainLuts; ++lut) text += fmt::format("lut {} 0\n", lut);
  }
  for (int i = 0; i < kRams; ++i) text += "group 1 1\n";
  constexpr int kGroups = kFlops + kPairs + kChains + kRams;
  for (int i = 0; i < kGroups; ++i) {
    text += fmt::format("net {} 0 0\nsink {} 0 0\n", i, (7 * i + 1) % kGroups);
  }

  const std::vector<Spot> spots = placed(text);
  ASSERT_EQ(spots.size(), std::size_t{kGroups});
  std::set<std::tuple<char, int, int>> taken;
  std::map<std::pair<int, int>, int> resets, enables;
  for (int i = 0; i < kGroups; ++i) {
    SCOPED_TRACE(i);
    const int row = spots[i].y, first = 8 * spots[i].x + spots[i].position;
    const auto take = [&](char what, int count) {
      EXPECT_LE(first + count, 8 * kSide);
      for (int at = first; at < first + count; ++at)
        EXPECT_TRUE(taken.emplace(what, row, at).second);
    };
    EXPECT_EQ(row == kRamRow, i >= kGroups - kRams);
    if (i < kFlops) {
      take('M', 1);
      EXPECT_EQ(resets.emplace(std::pair{row, first / 8}, reset_of(i)).first->second, reset_of(i));
      EXPECT_EQ(enables.emplace(std::pair{row, first / 2}, enable_of(i)).first->second,
                enable_of(i));
    } else if (i < kFlops + kPairs) {
      EXPECT_EQ(first % 2, 0);
      take('M', 1);
      take('L', 2);
    } else {
      EXPECT_EQ(first % 8, 0);
      take('L', row == kRamRow ? 1 : kChainLuts);
    }
  }
}

TEST(Placer, SaysWhatItCannotPlace) {
  const auto refuses = [](const std::string& design, const char* cause) {
    EXPECT_THAT([&] { placed(design); }, ThrowsMessage<std::runtime_error>(HasSubstr(cause)));
  };
  refuses("net 0 0 0\n", "line 145: a bad number");
  refuses("lut 0 0\n", "line 145: it belongs to nothing");
  refuses("group 0 1\nlut 0 0\nnet 0 0 0\nsink 0 0 0\narc 0 1\n", "the logic has a loop");
  refuses("group 0 8\nlut 0 0\nlut 100 0\n", "does not fit");
  refuses("group 2 1\n", "too many block RAMs or multipliers");
}

}  // namespace
}  // namespace ibscope::placer
