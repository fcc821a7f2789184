#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::trigger {

using protocol::Value;

struct Range {
  Value low = 0;
  Value high = 0;
};

// Every comparison comes down to this: the operand is present, and its masked value is in one
// of the ranges or, with `outside`, in none.
struct Test {
  [[nodiscard]] bool accepts(Value value) const;
  [[nodiscard]] bool holds(const protocol::Subject& subject) const;

  protocol::Operand operand;
  Value mask = 0;
  std::vector<Range> ranges;
  bool outside = false;
  std::string text;  // As the user wrote it
};

struct Node {
  enum class Type : std::uint8_t { kTest, kNot, kAnd, kOr };

  Type type = Type::kTest;
  Test test;
  std::vector<Node> children;
};

// A condition on one event, in the subset of Wireshark's filters that docs/expressions.md gives.
struct Expression {
  // `origin` names the text in messages: an option, or a file. Throws InputError.
  static Expression parse(std::string_view text, std::string_view origin = "expression");

  [[nodiscard]] bool matches(const protocol::Subject& subject) const;

  Node root;
  protocol::Kinds kinds = protocol::kPacketKinds;  // What it can match at all
  protocol::Kinds named_kinds = 0;  // Those that it asks for by name, not by way of an error
  std::string text;
};

}  // namespace ibscope::trigger
