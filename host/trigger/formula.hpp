#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ibscope/trigger/tables.hpp"

namespace ibscope::trigger {

// The place of an item in a list, to which it is added unless it is there.
template <typename T>
std::size_t intern(std::vector<T>& list, const T& item) {
  const auto index = static_cast<std::size_t>(std::ranges::find(list, item) - list.begin());
  if (index == list.size()) list.push_back(item);
  return index;
}

template <typename Set>
void set_bit(Set& set, std::size_t bit) {
  set |= static_cast<Set>(Set{1} << bit);
}

// Logic over comparators and flags, with negation only at the leaves. An empty AND is true and
// an empty OR is false.
struct Formula {
  enum class Type : std::uint8_t { kComparator, kFlag, kAnd, kOr };

  Type type = Type::kAnd;
  std::uint32_t index = 0;
  bool negated = false;
  std::vector<Formula> children;
};

Formula operator!(Formula formula);

// The part of an operand that lies in one 32-bit word of the packet.
struct Piece {
  hw::MatchComparatorPlace place;
  std::uint32_t word_shift;   // Of its lowest bit in the word
  std::uint32_t value_shift;  // Of its lowest bit in the operand
  std::uint32_t bits;

  [[nodiscard]] std::uint32_t of(Value value) const {
    return static_cast<std::uint32_t>(value >> value_shift & protocol::ones(bits));
  }
};

// Highest first.
std::vector<Piece> pieces_of(const protocol::Operand& operand, hw::Protocol tapped);

// Throws InputError for a field or a comparison.
[[noreturn]] void refuse_in_hardware(std::string_view text);

// Turns an expression's tests into comparators, which it adds to the list unless they are there.
Formula lower(const Node& node, hw::Protocol tapped, std::vector<Comparator>& comparators);

}  // namespace ibscope::trigger
