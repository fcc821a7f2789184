#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "ibscope/hw.hpp"
#include "ibscope/trigger/expression.hpp"

// What the match block of docs/reference/registers.md is loaded with, and the compiler that makes
// it.
namespace ibscope::trigger {

struct Capacity {
  // An image without remembered values has neither of these. Each extractor needs a comparator.
  [[nodiscard]] std::uint32_t extractors() const {
    return values != 0 ? std::min<std::uint32_t>(hw::kExtractors, comparators) : 0;
  }
  [[nodiscard]] std::uint32_t counter_tests() const { return values != 0 ? hw::kCounterTests : 0; }

  std::uint32_t comparators = hw::match::kMaxComparators;
  std::uint32_t gates = hw::match::kMaxGates;
  std::uint32_t terms = hw::match::kMaxTerms;
  std::uint32_t events = hw::match::kMaxEvents;
  std::uint32_t states = hw::sequencer::kMaxStates;
  std::uint32_t counters = hw::kCounters;
  std::uint32_t timers = hw::kTimers;
  std::uint32_t values = hw::kValues;
  std::uint32_t tables = hw::sequencer::kMaxTables;
  std::uint32_t keys = hw::sequencer::kMaxKeys;  // In each table
  std::uint32_t windows = hw::kWindows;
  std::uint32_t pairs = hw::kPairs;
  std::uint32_t patterns = hw::kPatterns;
  hw::Protocol protocol = hw::Protocol::kInfiniband;  // Its front end says where the words lie
};

struct Comparator {
  hw::MatchComparatorPlace place;
  std::uint32_t mask = 0;
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  Pattern pattern{};  // Unless it is empty, it is searched for from that place on

  bool operator==(const Comparator&) const = default;
};

// Inputs of a gate or a term, one bit each.
struct Inputs {
  std::uint32_t comparators = 0;
  std::uint32_t flags = 0;
  std::uint32_t gates = 0;

  bool operator==(const Inputs&) const = default;
};

struct Conjunction {
  Inputs set;
  Inputs clear;

  bool operator==(const Conjunction&) const = default;
};

struct Event {
  std::uint32_t terms = 0;
  std::uint32_t kinds = 0;
};

struct MatchTables {
  [[nodiscard]] std::size_t patterns() const;

  std::vector<Comparator> comparators;
  std::vector<Conjunction> gates;
  std::vector<Conjunction> terms;
  std::vector<Event> events;
};

// One event per expression, after the comparators that are given. Throws InputError if the hardware
// cannot see a field, or says what is needed and what there is.
MatchTables compile_events(std::span<const Expression> events, std::vector<Comparator> first,
                           const Capacity& capacity);

// Throws InputError, with both numbers, if more is needed than there is.
void require_capacity(std::size_t needed, std::size_t available, std::string_view what);

}  // namespace ibscope::trigger
