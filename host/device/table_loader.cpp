#include "table_loader.hpp"

#include <algorithm>

namespace ibscope::device {
namespace {

using namespace hw::match;

std::uint64_t first_bits(std::size_t count) { return (std::uint64_t{1} << count) - 1; }

}  // namespace

trigger::Capacity read_capacity(const Block& match) {
  return {std::min(match.read32(kComparators), kMaxComparators),
          std::min(match.read32(kGates), kMaxGates), std::min(match.read32(kTerms), kMaxTerms),
          std::min(match.read32(kEvents), kMaxEvents)};
}

void load_tables(const Block& match, const trigger::MatchTables& tables,
                 const trigger::Capacity& capacity) {
  for (std::size_t i = 0; i < tables.comparators.size(); ++i) {
    const trigger::Comparator& comparator = tables.comparators[i];
    match.write(kComparatorPlace[i], comparator.place.pack());
    match.write(kComparatorMask[i], comparator.mask);
    match.write(kComparatorLow[i], comparator.low);
    match.write(kComparatorHigh[i], comparator.high);
  }
  for (std::size_t i = 0; i < tables.gates.size(); ++i) {
    const auto& [set, clear] = tables.gates[i];
    match.write(kGateComparatorsSet[i], set.comparators);
    match.write(kGateComparatorsClear[i], clear.comparators);
    match.write(kGateFlagsSet[i], set.flags);
    match.write(kGateFlagsClear[i], clear.flags);
  }
  for (std::size_t i = 0; i < tables.terms.size(); ++i) {
    const auto& [set, clear] = tables.terms[i];
    match.write(kTermComparatorsSet[i], set.comparators);
    match.write(kTermComparatorsClear[i], clear.comparators);
    match.write(kTermFlagsSet[i], set.flags);
    match.write(kTermFlagsClear[i], clear.flags);
    match.write(kTermGatesSet[i], set.gates);
    match.write(kTermGatesClear[i], clear.gates);
  }
  for (std::size_t i = 0; i < capacity.events; ++i) {
    const trigger::Event event = i < tables.events.size() ? tables.events[i] : trigger::Event{};
    match.write(kEventTerms[i], event.terms);
    match.write(kEventKinds[i], event.kinds);
  }
  match.write(kComparatorsUsed, first_bits(tables.comparators.size()));
  match.write(kGatesUsed, first_bits(tables.gates.size()));
  match.write(kTermsUsed, first_bits(tables.terms.size()));
}

}  // namespace ibscope::device
