#include "extractors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "comparison.hpp"
#include "formula.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::trigger {
namespace {

using protocol::lowest_bit;
using protocol::ones;
using protocol::Source;

constexpr std::size_t kMostSites = 3;
constexpr std::uint32_t kDifferenceBits = 34;

bool is_flag(const protocol::Field& field) {
  return field.format == protocol::Format::kFlag &&
         (field.operand.source != Source::kHeader || field.guard);
}

bool lies_in_words(const protocol::Field& field) {
  return !is_flag(field) &&
         (field.operand.source == Source::kHeader || field.operand.source == Source::kLength);
}

// The direction and the inputs come in a word of their own, as the registers' `number_source` says.
std::vector<Piece> pieces_at(const Number& number, const protocol::Operand& operand,
                             hw::Protocol tapped) {
  if (lies_in_words(number.field)) return pieces_of(operand, tapped);
  if (is_flag(number.field)) return {{{}, 0, 0, 1}};
  if (operand.source == Source::kExt) return {{{}, 0, 0, hw::kBreakoutInputs}};
  if (operand.source == Source::kDir) return {{{}, hw::kBreakoutInputs, 0, 1}};
  refuse_in_hardware(number.text);
}

std::vector<Piece> pieces_of_number(const Number& number, hw::Protocol tapped) {
  std::vector<Piece> pieces = pieces_at(number, sites_of(number.field).front().operand, tapped);
  if (pieces.back().of(number.mask) == 0) {
    throw InputError(
        fmt::format("the mask of {} must reach into its last word; take a shorter slice",
                    in_quotes(number.text)));
  }
  return pieces;
}

}  // namespace

std::uint8_t Events::number_of(const Expression& wanted) {
  const auto found = std::ranges::find_if(all, [&wanted](const Expression& event) {
    return event.kinds == wanted.kinds && event.root.same_as(wanted.root);
  });
  const auto index = found - all.begin();
  if (found == all.end()) all.push_back(wanted);
  return static_cast<std::uint8_t>(index % hw::match::kMaxEvents);
}

DifferenceTest DifferenceTest::within(Value low, Value high, std::uint32_t bits) {
  return {{static_cast<std::uint64_t>(-low & ones(bits)), static_cast<std::uint8_t>(bits)},
          static_cast<std::uint64_t>((high - low) & ones(bits))};
}

// With two more bits than its operands, a difference does not wrap.
DifferenceTest DifferenceTest::of(hw::Relation relation) {
  constexpr Value kFar = Value{1} << (kDifferenceBits - 1);
  if (relation == hw::Relation{true, false, true}) return within(1, ~Value{0}, kDifferenceBits);
  const Value equal = relation.equal ? 1 : 0;
  return within(relation.less ? -kFar : 1 - equal, relation.greater ? kFar - 1 : equal - 1,
                kDifferenceBits);
}

DifferenceTest DifferenceTest::of(const Comparison& comparison) {
  if (const auto& wrap = comparison.wrap)
    return within(wrap->range.low, wrap->range.high, wrap->bits);
  return of(comparison.relation);
}

// `mask` and `bit_at_zero` count from the operand's lowest bit.
Extractors::Word Extractors::word_of(const Number& number, std::size_t piece, Value mask,
                                     int bit_at_zero) {
  const auto event = [&](Node root, const char* what) {
    return events_.number_of({.root = std::move(root),
                              .kinds = hw::kMatchableKinds,
                              .text = fmt::format("{}{}", what, number.text)});
  };
  Word word{.name = number.text};
  if (is_flag(number.field)) {
    Node is_set = Comparand{number.field}.within({{1, 1}});
    is_set.test.text = number.text;
    word.sites.push_back(
        {.comparator = {.high = UINT32_MAX},
         .addend = std::rotr(1U, bit_at_zero),
         .source = {hw::NumberSource::kFlag, false, event(std::move(is_set), "")}});
    return word;
  }
  const std::vector<Site> sites = sites_of(number.field);
  for (const Site& site : sites) {
    if (sites.size() > kMostSites || site.operand.bit % 32 != sites.front().operand.bit % 32)
      refuse_in_hardware(number.text);
    const Piece at = pieces_at(number, site.operand, tapped_)[piece];
    const Source source = site.operand.source;
    word.sites.push_back(
        {.comparator = {at.place, at.of(mask & number.field.mask) << at.word_shift, 0, UINT32_MAX},
         .shift = static_cast<std::uint8_t>((at.word_shift - at.value_shift + bit_at_zero) % 32),
         .source = {source == Source::kExt   ? hw::NumberSource::kExt
                    : source == Source::kDir ? hw::NumberSource::kDir
                                             : hw::NumberSource::kWord,
                    site.guard.has_value(),
                    site.guard ? event(*site.guard, "place of: ") : std::uint8_t{0}}});
  }
  word.sites.front().source.fallbacks = static_cast<std::uint8_t>(sites.size() - 1);
  return word;
}

std::vector<Extractors::Word> Extractors::words_of(const Number& number, std::int64_t addend) {
  const std::vector<Piece> pieces = pieces_of_number(number, tapped_);
  const std::uint32_t low = lowest_bit(number.mask);
  std::vector<Word> words;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (pieces[i].of(number.mask) == 0) continue;
    const std::uint32_t first = std::max(pieces[i].value_shift, low);
    words.push_back(word_of(number, i, number.mask, static_cast<int>(first)));
    words.back().seam = first - low;
    if (first != low) words.back().name += fmt::format(" >> {}", first - low);
  }
  if (addend == 0) return words;
  if (words.size() > 1 || is_flag(number.field)) {
    throw InputError(fmt::format("{} {}, so nothing can be added to it", in_quotes(number.text),
                                 words.size() > 1 ? "spans several words" : "is a flag"));
  }
  words.front().name += fmt::format(" {} {}", addend < 0 ? '-' : '+', std::abs(addend));
  for (Extractor& site : words.front().sites) {
    site.addend = static_cast<std::uint32_t>(addend);
    site.width = static_cast<std::uint8_t>(number.width() - 1);
  }
  return words;
}

std::vector<Extractors::Word> Extractors::words_of(const Number& number, const KeyPart& part) {
  const std::vector<Piece> pieces = pieces_of_number(number, tapped_);
  const std::uint32_t first = lowest_bit(number.mask) + part.field_bit;
  const Value mask = number.mask & ones(part.bits) << first;
  std::vector<Word> words;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (pieces[i].of(mask) == 0) continue;
    words.push_back(word_of(number, i, mask, static_cast<int>(first - part.key_bit % 32)));
    if (mask != number.mask || pieces.size() > 1 || part.key_bit % 32 != 0)
      words.back().name += " in a key";
  }
  return words;
}

std::vector<std::uint32_t> Extractors::seams_of(const std::vector<Word>& words) {
  std::vector<std::uint32_t> seams(words.size());
  std::ranges::transform(words, seams.begin(), &Word::seam);
  return seams;
}

void Extractors::append(const Extractor& extractor, std::string name) {
  taken_.push_back({extractor, std::nullopt, std::move(name)});
  require_capacity(taken_.size(), hw::kExtractors,
                   "or more extractors, for the fields that it remembers, compares or has in keys");
}

std::uint8_t Extractors::take(const Word& word, std::optional<ValueTest> test) {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i + word.sites.size() <= taken_.size(); ++i) {
    const bool has_it = std::ranges::equal(std::span(taken_).subspan(i, word.sites.size()),
                                           word.sites, {}, &Taken::extractor);
    if (has_it && (!test || taken_[i].test == test)) return static_cast<std::uint8_t>(i);
    if (has_it && !taken_[i].test && !found) found = i;
  }
  if (!found) {
    found = taken_.size();
    for (const Extractor& site : word.sites) append(site, taken_.size() == *found ? word.name : "");
  }
  if (test) taken_[*found].test = test;
  return static_cast<std::uint8_t>(*found);
}

Node Extractors::pair(const Word& a, const Word& b, const DifferenceTest& test) {
  std::uint32_t index = 0;
  while (index < pairs_.size() &&
         (pairs_[index] != test || taken_[std::size_t{2} * index].extractor != a.sites.front() ||
          taken_[std::size_t{2} * index + 1].extractor != b.sites.front()))
    ++index;
  if (index == pairs_.size()) {
    pairs_.push_back(test);
    require_capacity(pairs_.size(), hw::kPairs, "or more comparisons of one word with another");
    append(a.sites.front(), a.name);
    append(b.sites.front(), b.name);
  }
  return {.type = Node::Type::kPair, .test = {.operand = {.bit = 2 * index}}};
}

// Of two numbers that each have one site, and no guard.
Node Extractors::compared(const Comparison& comparison, const Number& a, const Number& b) {
  const std::vector<Word> left = words_of(a);
  const std::vector<Word> right = words_of(b);
  if (left.size() == 1 && right.size() == 1)
    return pair(left.front(), right.front(), DifferenceTest::of(comparison));
  if (seams_of(left) != seams_of(right) || comparison.wrap ||
      comparison.relation.less != comparison.relation.greater) {
    throw InputError(fmt::format(
        "{} or {} spans several 32-bit words of the packet. The hardware then has only == and !=, "
        "and both must have the same length and offset in a word",
        in_quotes(a.text), in_quotes(b.text)));
  }
  Node equal{Node::Type::kAnd};
  for (std::size_t i = 0; i < left.size(); ++i)
    equal.children.push_back(pair(left[i], right[i], DifferenceTest::of({.equal = true})));
  if (comparison.relation.equal) return equal;
  return joined(Node::Type::kAnd, {Comparand{a.field}.present(), Comparand{b.field}.present(),
                                   negated(std::move(equal))});
}

Node Extractors::with_pairs(const Node& node) {
  if (node.type != Node::Type::kFields) {
    Node result{node.type, node.test, {}, node.comparison};
    for (const Node& child : node.children) result.children.push_back(with_pairs(child));
    return result;
  }
  const Number& a = *node.comparison->field;
  const Number& b = *node.comparison->other;
  if (!lies_in_words(a.field) || !lies_in_words(b.field)) refuse_in_hardware(node.test.text);
  const auto at = [](const Number& number, const Site& site) {
    return Number{{.operand = site.operand, .mask = number.field.mask}, number.mask, number.text};
  };
  Node any{Node::Type::kOr};
  for (const Site& left : sites_of(a.field)) {
    for (const Site& right : sites_of(b.field)) {
      Node& all = any.children.emplace_back(Node{Node::Type::kAnd});
      all.children.push_back(compared(*node.comparison, at(a, left), at(b, right)));
      if (left.guard) all.children.push_back(*left.guard);
      if (right.guard) all.children.push_back(*right.guard);
    }
  }
  return any;
}

bool Extractors::uses_sources() const {
  return std::ranges::any_of(taken_,
                             [](const Taken& one) { return one.extractor.source.pack() != 0; });
}

std::vector<Comparator> Extractors::comparators() const {
  std::vector<Comparator> all;
  all.reserve(taken_.size());
  for (const Taken& one : taken_) all.push_back(one.extractor.comparator);
  return all;
}

void Extractors::write(Image& image) const {
  for (std::size_t i = 0; i < taken_.size(); ++i) {
    const auto& [extractor, test, name] = taken_[i];
    const auto [value, relation] = test.value_or(ValueTest{});
    const hw::SequencerExtractor setting{extractor.shift, extractor.width, value,
                                         static_cast<std::uint8_t>(relation.pack())};
    image.to_sequencer(hw::sequencer::kExtractor[i], setting.pack());
    image.to_sequencer(hw::sequencer::kExtractorAddend[i], extractor.addend);
    if (uses_sources())
      image.to_sequencer(hw::sequencer::kExtractorSource[i], extractor.source.pack());
    image.extractor_names.push_back(name);
  }
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    image.to_sequencer(hw::sequencer::kPairTest[i], pairs_[i].difference.pack());
    image.to_sequencer(hw::sequencer::kPairLimit[i], pairs_[i].limit);
  }
}

}  // namespace ibscope::trigger
