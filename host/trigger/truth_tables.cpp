#include "truth_tables.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "formula.hpp"

namespace ibscope::trigger {
namespace {

namespace match = hw::match;

constexpr unsigned kTableInputs = std::bit_width(hw::kTableRows - 1);

// The inputs that an AND needs to be true, and false.
struct Needs {
  std::uint64_t set = 0;
  std::uint64_t clear = 0;
};

template <typename Item, typename Function>
std::vector<Needs> needs_of(const std::vector<Item>& items, Function needs) {
  std::vector<Needs> all(items.size());
  std::ranges::transform(items, all.begin(), needs);
  return all;
}

Needs of_inputs(const Conjunction& conjunction) {
  const auto& [set, clear] = conjunction;
  return {hw::MatchInputs{set.comparators, set.flags}.pack(),
          hw::MatchInputs{clear.comparators, clear.flags}.pack()};
}

Needs of_gates(const Conjunction& term) { return {term.set.gates, term.clear.gates}; }

Needs none_of_its_terms(const Event& event) { return {0, event.terms}; }

// `live` are the inputs that can be true.
void write_rows(hw::Register rows, std::size_t count, std::span<const Needs> ands,
                std::uint64_t live, std::vector<RegisterWrite>& writes) {
  for (std::size_t row = 0; row < count && !ands.empty(); ++row) {
    const auto first_input = row / hw::kTableRows * kTableInputs;
    const std::uint64_t high = row % hw::kTableRows << first_input;
    const std::uint64_t low = (std::uint64_t{hw::kTableRows - 1} << first_input) & ~high;
    if ((high & ~live) != 0) continue;
    std::uint64_t allowed = 0;
    for (std::size_t i = 0; i < ands.size(); ++i) {
      if (((ands[i].set & low) | (ands[i].clear & high)) == 0) allowed |= 1ULL << i;
    }
    writes.push_back({match::kType, rows[row], allowed});
  }
}

void write_comparator(std::size_t number, const Comparator& comparator,
                      std::vector<RegisterWrite>& writes) {
  const std::uint32_t mask =
      comparator.mask & (comparator.place.on_length ? std::bit_ceil(hw::kMaxPacketBytes) - 1 : ~0U);
  writes.push_back({match::kType, match::kComparatorPlace[number], comparator.place.pack()});
  if (number < hw::kExtractors)
    writes.push_back({match::kType, match::kComparatorMask[number], mask});
  for (std::uint32_t value = 0; value < hw::kTableRows; ++value) {
    std::uint64_t row = 0;
    for (unsigned at = 0; at < 32; at += kTableInputs) {
      const auto digit_of = [at](std::uint32_t word) { return (word >> at) % hw::kTableRows; };
      const std::uint32_t digit = value & digit_of(mask);
      const std::uint32_t low = digit_of(comparator.low);
      const std::uint32_t high = digit_of(comparator.high);
      row |= hw::Digit{digit > low, digit < high, digit >= low, digit <= high}.pack() << at;
    }
    writes.push_back({match::kType, match::kDigitRows[number * hw::kTableRows + value], row});
  }
}

using PatternRows = std::array<hw::MatchPatternRows, hw::kTableRows>;

void write_pattern(std::size_t number, const Comparator& comparator, PatternRows& rows,
                   std::vector<RegisterWrite>& writes) {
  const auto& [value, care] = comparator.pattern;
  const std::size_t unused = hw::kPatternBytes - value.size();
  const hw::MatchPatternPlace place{comparator.place.word, comparator.place.anchor,
                                    comparator.place.in_payload, bits_below(unused)};
  writes.push_back({match::kType, match::kPatternPlace[number], place.pack()});
  for (std::size_t i = 0; i < value.size(); ++i) {
    const auto bit = static_cast<std::uint16_t>(1U << (number * hw::kPatternBytes + unused + i));
    for (unsigned digit = 0; digit < rows.size(); ++digit) {
      if ((digit & care[i]) == value[i] % hw::kTableRows) rows[digit].low_digit |= bit;
      if ((digit & care[i] >> kTableInputs) == value[i] / hw::kTableRows)
        rows[digit].high_digit |= bit;
    }
  }
}

}  // namespace

void write_truth_tables(const MatchTables& tables, std::vector<RegisterWrite>& writes) {
  PatternRows pattern_rows{};
  std::size_t patterns = 0;
  for (std::size_t i = 0; i < tables.comparators.size(); ++i) {
    Comparator comparator = tables.comparators[i];
    if (!comparator.pattern.value.empty()) {
      set_bit(comparator.place.patterns, patterns);
      write_pattern(patterns++, comparator, pattern_rows, writes);
    }
    write_comparator(i, comparator, writes);
  }
  for (std::size_t row = 0; row < pattern_rows.size() && patterns != 0; ++row)
    writes.push_back({match::kType, match::kPatternRows[row], pattern_rows[row].pack()});
  if (tables.terms.empty()) return;
  const std::uint64_t inputs =
      hw::MatchInputs{bits_below<std::uint32_t>(tables.comparators.size()), ~0U}.pack();
  write_rows(match::kGateRows, hw::kInputRows, needs_of(tables.gates, of_inputs), inputs, writes);
  write_rows(match::kTermRows, hw::kInputRows, needs_of(tables.terms, of_inputs), inputs, writes);
  write_rows(match::kTermGateRows, hw::kGateInputRows, needs_of(tables.terms, of_gates),
             bits_below<std::uint32_t>(tables.gates.size()), writes);
  write_rows(match::kEventRows, hw::kTermInputRows, needs_of(tables.events, none_of_its_terms),
             bits_below<std::uint32_t>(tables.terms.size()), writes);

  for (std::uint32_t kind = 0; kind < hw::kTableRows; ++kind) {
    std::uint64_t events = 0;
    for (std::size_t i = 0; i < tables.events.size(); ++i)
      events |= std::uint64_t{tables.events[i].kinds >> kind & 1} << i;
    writes.push_back({match::kType, match::kKindRows[kind], events});
  }
}

}  // namespace ibscope::trigger
