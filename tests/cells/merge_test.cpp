#include <Vengine_cells.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "cells/block_bench.hpp"

namespace ibscope::testing {
namespace {

constexpr int kMergeSources = 3;

struct SourceEvent {
  std::uint64_t time_ns;
  int source;
  unsigned tag;
  bool is_input;
};

// Time, tag, detail, word and breakout inputs.
using MergedEvent = std::tuple<std::uint64_t, unsigned, unsigned, unsigned, unsigned>;

// The model knows nothing of cycles: it sorts.
std::vector<MergedEvent> merged_by_sorting(std::vector<SourceEvent> events) {
  std::ranges::stable_sort(events, {},
                           [](const SourceEvent& e) { return std::pair(e.time_ns, e.source); });
  std::vector<MergedEvent> merged;
  unsigned ext = 0;
  for (const auto& [time_ns, source, tag, is_input] : events) {
    if (is_input) ext = tag & 0xFF;
    merged.emplace_back(time_ns, tag, is_input ? tag - ext : tag, tag, ext);
  }
  return merged;
}

struct MergeBench : BlockBench<Vengine_cells> {
  explicit MergeBench(int seed) : BlockBench(seed) { restart(8); }

  void restart(int reset_cycles) {
    for (int source = 0; source < kMergeSources; ++source)
      (*this)->open_i[source] = (*this)->push_i[source] = 0;
    reset(reset_cycles);
    open = {};
    stamped.clear();
    merged.clear();
  }

  // Each idle source begins an event with one chance, and ends an open one with the other.
  void cycle(double begin_chance, double end_chance, bool ready) {
    Vengine_cells& top = *operator->();
    // Two cycles share a timestamp, which makes ties. It soon carries into the upper 32 bits.
    const std::uint64_t now_ns = 0xFFFFFFC0 + cycles++ / 2;
    for (int source = 0; source < kMergeSources; ++source) {
      auto& event = open[source];
      if (!event && random.chance(begin_chance)) {
        event = stamped.emplace_back(
            SourceEvent{now_ns, source, static_cast<unsigned>(stamped.size()), random.chance(0.2)});
      }
      top.open_i[source] = event.has_value();
      top.push_i[source] = 0;
      if (!event || top.full_o[source] != 0 || !random.chance(end_chance)) continue;
      top.push_i[source] = 1;
      top.time_ns_i[source] = event->time_ns;
      top.tag_i[source] = static_cast<SData>(event->tag);
      top.is_input_i[source] = event->is_input;
      event.reset();
    }
    const bool was_ready = std::exchange(top.ready_i, ready) != 0;
    tick();
    if (top.valid_o == 0) return;
    EXPECT_TRUE(was_ready) << "an event was popped without room";
    merged.emplace_back(top.time_ns_o, top.tag_o, top.detail_o, top.word_o, top.ext_o);
  }

  void drain() {
    for (int i = 0; i < 100; ++i) cycle(0, 1, true);
  }

  std::uint64_t cycles = 0;
  std::array<std::optional<SourceEvent>, kMergeSources> open;
  std::vector<SourceEvent> stamped;
  std::vector<MergedEvent> merged;
};

TEST(MergeCell, SortsByStartTimeAndThenBySource) {
  int seed = 0;
  for (const double begin_chance : {0.05, 0.3, 1.0}) {
    for (const double end_chance : {0.03, 0.4, 1.0}) {
      for (const double ready_chance : {0.1, 0.6, 1.0}) {
        MergeBench bench(seed++);
        for (int i = 0; i < 600; ++i)
          bench.cycle(begin_chance, end_chance, bench.random.chance(ready_chance));
        bench.drain();
        ASSERT_GT(bench.merged.size(), 10U);
        ASSERT_EQ(bench.merged, merged_by_sorting(bench.stamped));
      }
    }
  }
}

TEST(MergeCell, PassesOneEventInEveryCycle) {
  MergeBench bench(0);
  for (int i = 0; i < 20; ++i) bench.cycle(1, 1, true);
  const std::size_t before = bench.merged.size();
  for (int i = 0; i < 100; ++i) bench.cycle(1, 1, true);
  EXPECT_EQ(bench.merged.size(), before + 100);
}

TEST(MergeCell, OneCycleOfResetForgetsEventsAndInputs) {
  MergeBench bench(1);
  for (int round = 0; round < 30; ++round) {
    for (int i = 0; i < 20 + round; ++i) bench.cycle(0.5, 0.5, true);
    bench.restart(1);
    for (int i = 0; i < 20; ++i) bench.cycle(0.5, 0.5, true);
    bench.drain();
    ASSERT_EQ(bench.merged, merged_by_sorting(bench.stamped)) << "round " << round;
  }
}

}  // namespace
}  // namespace ibscope::testing
