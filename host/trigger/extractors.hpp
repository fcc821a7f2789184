#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ibscope/trigger/image.hpp"

namespace ibscope::trigger {

// The expressions that the match block is to find. The sequencer knows them by their numbers.
class Events {
 public:
  // Too many are refused once all are counted, so the number may be wrong until then.
  std::uint8_t number_of(const Expression& wanted);

  std::vector<Expression> all;
};

// A test of the registers' type `difference`.
struct DifferenceTest {
  // A minus B is from `low` to `high`, modulo 2 to the power of `bits`.
  static DifferenceTest within(Value low, Value high, std::uint32_t bits);
  // A stands in that relation to B.
  static DifferenceTest of(hw::Relation relation);
  static DifferenceTest of(const Comparison& comparison);
  bool operator==(const DifferenceTest&) const = default;

  hw::Difference difference;
  std::uint64_t limit = 0;
};

// Gives out the extractors, which take numbers out of packets.
class Extractors {
 public:
  struct Extractor {
    bool operator==(const Extractor&) const = default;

    Comparator comparator;
    std::uint8_t shift = 0;
    std::uint8_t width = 31;  // Minus one. It matters only for a sum
    std::uint32_t addend = 0;
    hw::SequencerExtractorSource source;
  };

  // The part of a number that lies in one 32-bit word of the packet. It takes an extractor for each
  // place where the packet may have that word, and the first of them gets the result.
  struct Word {
    std::vector<Extractor> sites;
    std::uint32_t seam = 0;  // The bits of the number that lie below it
    std::string name;
  };

  // A comparison with one of the sequencer's own value registers. An extractor can make one.
  struct ValueTest {
    bool operator==(const ValueTest&) const = default;

    std::uint8_t value = 0;
    hw::Relation relation;
  };

  Extractors(Events& events, hw::Protocol tapped) : events_(events), tapped_(tapped) {}

  // Highest first. Each is moved down to bit 0, and has the addend added.
  std::vector<Word> words_of(const Number& number, std::int64_t addend = 0);
  // The same for a part of a key, moved to its place in its half of the key.
  std::vector<Word> words_of(const Number& number, const KeyPart& part);
  static std::vector<std::uint32_t> seams_of(const std::vector<Word>& words);

  // Gives the extractor that has the word. It shares one if it can.
  std::uint8_t take(const Word& word, std::optional<ValueTest> test = std::nullopt);
  // The condition, with pairs of extractors in place of its comparisons of two fields. A pair
  // starts at an even number, so call this for all conditions before take().
  Node with_pairs(const Node& node);

  [[nodiscard]] std::size_t size() const { return taken_.size(); }
  [[nodiscard]] std::size_t pairs() const { return pairs_.size(); }
  [[nodiscard]] bool uses_sources() const;
  [[nodiscard]] std::vector<Comparator> comparators() const;
  void write(Image& image) const;

 private:
  struct Taken {
    Extractor extractor;
    std::optional<ValueTest> test;
    std::string name;  // Empty unless it has a number's result
  };

  Word word_of(const Number& number, std::size_t piece, Value mask, int bit_at_zero);
  void append(const Extractor& extractor, std::string name);
  Node pair(const Word& a, const Word& b, const DifferenceTest& test);
  Node compared(const Comparison& comparison, const Number& a, const Number& b);

  Events& events_;
  hw::Protocol tapped_;
  std::vector<Taken> taken_;
  std::vector<DifferenceTest> pairs_;
};

}  // namespace ibscope::trigger
