#include "memory_tests.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "comparison.hpp"
#include "ibscope/error.hpp"

namespace ibscope::trigger {
namespace {

constexpr hw::Relation kEqual{false, true, false};
constexpr hw::Relation kUnequal{true, false, true};
constexpr hw::Relation kBothPresent{true, true, true};
constexpr std::size_t kMostAlternatives = 64;

std::vector<Piece> masked_pieces(const protocol::Operand& operand, Value mask) {
  std::vector<Piece> pieces = pieces_of(operand);
  const hw::MatchComparatorPlace last = pieces.back().place;
  std::erase_if(pieces, [mask](const Piece& piece) { return piece.of(mask) == 0; });
  if (pieces.back().place != last) {
    throw InputError(
        "a remembered field's mask must reach into its last word; take a shorter slice");
  }
  return pieces;
}

std::vector<std::uint32_t> seams_of(const protocol::Operand& operand, Value mask) {
  std::vector<std::uint32_t> seams;
  const std::vector<Piece> pieces = masked_pieces(operand, mask);
  seams.reserve(pieces.size());
  // Pieces of two fields line up if the same bits of the number lie below each.
  for (const Piece& piece : pieces) {
    seams.push_back(piece.value_shift - std::min(piece.value_shift, protocol::lowest_bit(mask)));
  }
  return seams;
}

Alternative literal(std::uint32_t test, bool negate) {
  return {{}, negate ? 0 : test, negate ? test : 0};
}

std::vector<Alternative> multiply(const std::vector<Alternative>& left,
                                  const std::vector<Alternative>& right) {
  std::vector<Alternative> result;
  for (const Alternative& a : left) {
    for (const Alternative& b : right) {
      Alternative both{a.event, a.tests_set | b.tests_set, a.tests_clear | b.tests_clear};
      both.event.insert(both.event.end(), b.event.begin(), b.event.end());
      if ((both.tests_set & both.tests_clear) == 0) result.push_back(std::move(both));
    }
  }
  return result;
}

}  // namespace

MemoryTests::MemoryTests(const Program& program, const Capacity& capacity) : program_(program) {
  for (const State& state : program.states) {
    for (const Branch& branch : state.branches) {
      for (const Remember& remember : branch.actions.remember) {
        const Shape shape{registers_, seams_of(remember.operand, remember.mask)};
        if (shapes_.emplace(remember.value, shape).second) registers_ += shape.seams.size();
      }
    }
  }
  require_capacity(registers_, capacity.values, "remembered values of 32 bits");
}

std::vector<MemoryTests::Extractor> MemoryTests::extractors_of(const protocol::Operand& operand,
                                                               Value mask,
                                                               std::uint32_t value) const {
  const Shape& shape = shapes_.at(value);
  if (seams_of(operand, mask) != shape.seams) {
    throw InputError(
        fmt::format("the fields used with ${} do not fall into 32-bit words in the same way",
                    program_.values[value]));
  }
  std::vector<Extractor> result;
  for (const Piece& piece : masked_pieces(operand, mask)) {
    const std::uint32_t word_mask = piece.of(mask) << piece.word_shift;
    const auto shift =
        piece.value_shift == 0 ? std::countr_zero(word_mask) : static_cast<int>(piece.word_shift);
    const hw::SequencerExtractor setting{
        .shift = static_cast<std::uint8_t>(shift),
        .width = static_cast<std::uint8_t>(std::bit_width(word_mask >> shift) - 1),
        .value = static_cast<std::uint8_t>(shape.first_register + result.size())};
    result.push_back({{piece.place, word_mask, 0, UINT32_MAX}, setting});
  }
  return result;
}

std::uint32_t MemoryTests::test_of(Extractor extractor, hw::Relation relation) {
  extractor.setting.relation = static_cast<std::uint8_t>(relation.pack());
  const std::size_t index = intern(extractors, extractor);
  require_capacity(extractors.size(), hw::kExtractors,
                   "or more fields to remember or to compare with a remembered value");
  return 1U << index;
}

std::vector<Alternative> MemoryTests::recall(const Node& node, bool negate) {
  const auto words = extractors_of(node.test.operand, node.test.mask, node.index);
  if (words.size() == 1) return {literal(test_of(words.front(), node.relation), negate)};
  if (node.relation != kEqual && node.relation != kUnequal) {
    throw InputError(fmt::format("${} spans several words, so it works only with == and !=",
                                 program_.values[node.index]));
  }
  Alternative all_equal;
  std::vector<Alternative> one_differs;
  for (const Extractor& word : words) {
    const std::uint32_t test = test_of(word, kEqual);
    all_equal.tests_set |= test;
    one_differs.push_back(literal(test, true));
  }
  if (node.relation == kEqual) return negate ? one_differs : std::vector{all_equal};
  const std::uint32_t present = test_of(words.back(), kBothPresent);
  if (negate) return {literal(present, true), all_equal};
  return multiply({literal(present, false)}, one_differs);
}

std::vector<Alternative> MemoryTests::split(const Node& node, bool negate) {
  if (!node.recalls()) return {{{negate ? negated(node) : node}}};
  if (node.type == Node::Type::kNot) return split(node.children.front(), !negate);
  if (node.type == Node::Type::kRecall) return recall(node, negate);
  if (node.type == Node::Type::kCounter) {
    const hw::SequencerCounterTest setting{static_cast<std::uint8_t>(node.index),
                                           static_cast<std::uint8_t>(node.relation.pack())};
    const std::size_t index = intern(counter_tests, CounterTest{setting, node.number});
    require_capacity(counter_tests.size(), hw::kCounterTests, "or more tests of counters");
    return {literal(1U << (hw::kExtractors + index), negate)};
  }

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

void MemoryTests::remember(const Remember& remember, hw::SequencerBranchPacket& packet) {
  const auto words = extractors_of(remember.operand, remember.mask, remember.value);
  if (words.size() > 1 && remember.addend != 0) {
    throw InputError(fmt::format("${} spans several words, so nothing can be added to it",
                                 program_.values[remember.value]));
  }
  for (Extractor word : words) {
    word.addend = remember.addend;
    const auto gives_the_same = [&word](const Extractor& other) {
      return other.comparator == word.comparator && other.addend == word.addend &&
             other.setting.shift == word.setting.shift;
    };
    const auto found = std::ranges::find_if(extractors, gives_the_same);
    const auto source = found != extractors.end()
                            ? static_cast<unsigned>(found - extractors.begin())
                            : std::countr_zero(test_of(word, {}));
    packet.remember |= static_cast<std::uint8_t>(1U << word.setting.value);
    packet.sources |= static_cast<std::uint16_t>(source << 3 * word.setting.value);
  }
}

}  // namespace ibscope::trigger
