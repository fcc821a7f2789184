#pragma once

#include <cstdint>
#include <vector>

#include "key_tables.hpp"

namespace ibscope::trigger {

// One way for a branch to match: an event, which the match block finds ahead of the state
// machine, and tests of the machine's memory.
struct Alternative {
  // The tests of the sequencer's own values and counters come first, and then those of the tables.
  static constexpr std::uint32_t kOwnTests = hw::kExtractors + hw::kCounterTests;

  std::vector<Node> event;  // All must hold
  std::uint32_t tests_set = 0;
  std::uint32_t tests_clear = 0;
};

// Splits conditions into alternatives, and gives out the tests that those need.
class MemoryTests {
 public:
  struct CounterTest {
    hw::SequencerCounterTest setting;
    std::uint32_t number = 0;

    bool operator==(const CounterTest&) const = default;
  };

  MemoryTests(const Program& program, const Placements& placements, Extractors& extractors,
              KeyTables& tables)
      : program_(program), placements_(placements), extractors_(extractors), tables_(tables) {}

  std::vector<Alternative> split(const Node& node, bool negate = false);

  std::vector<CounterTest> counter_tests;

 private:
  // Each gives the bit of a test on one word of the comparison's entry.
  std::uint32_t against_field(const Comparison& comparison, std::size_t word);
  std::uint32_t against_number(const Comparison& comparison, std::size_t word);
  std::vector<Alternative> split_comparison(const Comparison& comparison, bool negate);

  const Program& program_;
  const Placements& placements_;
  Extractors& extractors_;
  KeyTables& tables_;
};

}  // namespace ibscope::trigger
