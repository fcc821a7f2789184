#include "memory_tests.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "comparison.hpp"
#include "formula.hpp"

namespace ibscope::trigger {
namespace {

constexpr hw::Relation kEqual{false, true, false};
constexpr hw::Relation kUnequal{true, false, true};
constexpr std::size_t kMostAlternatives = 64;

Alternative literal(std::uint32_t test, bool negate) {
  return {{}, negate ? 0 : test, negate ? test : 0};
}

// An alternative that wants a test both ways never matches. If that is a table's test, it is kept
// all the same, since a lost entry leaves it unknown.
std::vector<Alternative> multiply(const std::vector<Alternative>& left,
                                  const std::vector<Alternative>& right) {
  std::vector<Alternative> result;
  for (const Alternative& a : left) {
    for (const Alternative& b : right) {
      Alternative both{a.event, a.tests_set | b.tests_set, a.tests_clear | b.tests_clear};
      both.event.insert(both.event.end(), b.event.begin(), b.event.end());
      if ((both.tests_set & both.tests_clear) % (1U << Alternative::kOwnTests) == 0)
        result.push_back(std::move(both));
    }
  }
  return result;
}

// The hardware may test a sum before it has saturated, so a range that reaches an end of the
// entry's 32 bits goes on beyond that end.
DifferenceTest entry_against(Value number, hw::Relation relation) {
  constexpr std::uint32_t kBits = 34;
  constexpr Value kLeast = -(Value{1} << 32);
  constexpr Value kMost = (Value{3} << 32) - 1;
  const Value first_equal = number == 0 ? kLeast + 1 : std::min(number, kMost - 1);
  const Value last_equal = number == UINT32_MAX ? kMost - 1 : std::min(number, kMost - 1);
  Value low = relation.less ? kLeast : relation.equal ? first_equal : last_equal + 1;
  Value high = relation.greater ? kMost : relation.equal ? last_equal : first_equal - 1;
  if (relation == kUnequal) std::tie(low, high) = std::pair(last_equal + 1, first_equal - 1);
  return DifferenceTest::within(-high, -low, kBits);
}

}  // namespace

std::uint32_t MemoryTests::against_field(const Comparison& comparison, std::size_t word) {
  const Entry& entry = *comparison.entry;
  const Placement& placement = placements_.of[entry.variable];
  const auto words = placements_.lined_up(extractors_.words_of(*comparison.field), entry);
  const auto number = static_cast<std::uint8_t>(placement.numbers[word]);
  if (!placement.in_table)
    return 1U << extractors_.take(words[word], {{number, comparison.relation}});
  return tables_.add_test(number,
                          {&entry, DifferenceTest::of(comparison), extractors_.take(words[word])})
         << Alternative::kOwnTests;
}

std::uint32_t MemoryTests::against_number(const Comparison& comparison, std::size_t word) {
  const Entry& entry = *comparison.entry;
  const Placement& placement = placements_.of[entry.variable];
  if (!placement.in_table) {
    const hw::SequencerCounterTest setting{static_cast<std::uint8_t>(placement.numbers.front()),
                                           static_cast<std::uint8_t>(comparison.relation.pack())};
    const std::size_t index =
        intern(counter_tests, CounterTest{setting, static_cast<std::uint32_t>(comparison.number)});
    require_capacity(counter_tests.size(), hw::kCounterTests, "or more tests of counters");
    return 1U << (hw::kExtractors + index);
  }
  Value number = comparison.number >> placement.seams[word];
  if (word > 0) number &= protocol::ones(placement.seams[word - 1] - placement.seams[word]);
  const Variable& variable = program_.variables[entry.variable];
  const bool missing_is_zero = variable.type == Variable::Type::kCounter && !variable.is_keyed();
  return tables_.add_test(placement.numbers[word],
                          {&entry, entry_against(number, comparison.relation), std::nullopt,
                           missing_is_zero && comparison.accepts(0, number)})
         << Alternative::kOwnTests;
}

std::vector<Alternative> MemoryTests::split_comparison(const Comparison& comparison, bool negate) {
  const auto test = [&](std::size_t word, hw::Relation relation) {
    Comparison part = comparison;
    part.relation = relation;
    return part.field ? against_field(part, word) : against_number(part, word);
  };
  const std::size_t words = placements_.of[comparison.entry->variable].seams.size();
  if (words == 1 || comparison.relation == kAnyOutcome)
    return {literal(test(words - 1, comparison.relation), negate)};
  if (comparison.relation != kEqual && comparison.relation != kUnequal) {
    throw InputError(fmt::format("${} spans several words, so it works only with == and !=",
                                 comparison.entry->name));
  }
  Alternative all_equal;
  std::vector<Alternative> one_differs;
  for (std::size_t word = 0; word < words; ++word) {
    all_equal.tests_set |= test(word, kEqual);
    one_differs.push_back(literal(test(word, kEqual), true));
  }
  if (comparison.relation == kEqual) return negate ? one_differs : std::vector{all_equal};
  const std::uint32_t present = test(words - 1, kAnyOutcome);
  if (negate) return {literal(present, true), all_equal};
  return multiply({literal(present, false)}, one_differs);
}

std::vector<Alternative> MemoryTests::split(const Node& node, bool negate) {
  if (!node.recalls()) return {{{negate ? negated(node) : node}}};
  if (node.type == Node::Type::kNot) return split(node.children.front(), !negate);
  if (node.comparison) return split_comparison(*node.comparison, negate);

  // The children that need no memory stay together, as one event.
  std::vector<Node> plain;
  std::ranges::remove_copy_if(node.children, std::back_inserter(plain), &Node::recalls);
  const bool all_needed = (node.type == Node::Type::kAnd) != negate;
  std::vector<Alternative> result(all_needed ? 1 : 0);
  if (!plain.empty()) result = split(joined(node.type, std::move(plain)), negate);
  for (const Node& child : node.children) {
    if (!child.recalls()) continue;
    const std::vector<Alternative> part = split(child, negate);
    if (all_needed) {
      result = multiply(result, part);
    } else {
      result.insert(result.end(), part.begin(), part.end());
    }
    if (result.size() > kMostAlternatives)
      require_capacity(result.size(), hw::kBranches, "or more branches");
  }
  return result;
}

}  // namespace ibscope::trigger
