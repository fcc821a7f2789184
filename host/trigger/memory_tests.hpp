#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "formula.hpp"
#include "ibscope/trigger/program.hpp"

namespace ibscope::trigger {

// One way for a branch to match: an event, which the match block finds ahead of the state
// machine, and tests of the machine's memory.
struct Alternative {
  std::vector<Node> event;  // All must hold
  std::uint32_t tests_set = 0;
  std::uint32_t tests_clear = 0;
};

// Gives out the extractors, counter tests and value registers that a program needs.
class MemoryTests {
 public:
  struct Extractor {
    Comparator comparator;
    hw::SequencerExtractor setting;
    std::uint32_t addend = 0;

    bool operator==(const Extractor&) const = default;
  };
  struct CounterTest {
    hw::SequencerCounterTest setting;
    std::uint32_t number = 0;

    bool operator==(const CounterTest&) const = default;
  };

  MemoryTests(const Program& program, const Capacity& capacity);

  // Call this for every branch before any remember(), which can then share their extractors.
  std::vector<Alternative> split(const Node& node, bool negate = false);
  void remember(const Remember& remember, hw::SequencerBranchPacket& packet);

  [[nodiscard]] std::size_t registers() const { return registers_; }

  std::vector<Extractor> extractors;
  std::vector<CounterTest> counter_tests;

 private:
  // A remembered value takes one register for each word of the packet that it lies in.
  struct Shape {
    std::size_t first_register;
    std::vector<std::uint32_t> seams;  // For each, the bits of the value that lie below it
  };

  std::vector<Extractor> extractors_of(const protocol::Operand& operand, Value mask,
                                       std::uint32_t value) const;
  std::uint32_t test_of(Extractor extractor, hw::Relation relation);
  std::vector<Alternative> recall(const Node& node, bool negate);

  const Program& program_;
  std::map<std::uint32_t, Shape> shapes_;
  std::size_t registers_ = 0;
};

}  // namespace ibscope::trigger
