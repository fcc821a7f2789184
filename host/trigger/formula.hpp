#pragma once

#include <cstdint>
#include <vector>

#include "ibscope/trigger/tables.hpp"

namespace ibscope::trigger {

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

// Turns an expression's tests into comparators, which it adds to the list unless they are there.
Formula lower(const Node& node, std::vector<Comparator>& comparators);

}  // namespace ibscope::trigger
