#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::trigger {

using protocol::Value;

struct Range {
  Value low = 0;
  Value high = 0;

  bool operator==(const Range&) const = default;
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
  // For an operand that is text, in place of the ranges. Letter case does not count.
  std::optional<std::string> wanted;
  bool anywhere = false;
};

struct Node {
  // kRecall compares the test's masked operand with remembered value `index`.
  // kCounter compares counter `index` with `number`.
  enum class Type : std::uint8_t { kTest, kNot, kAnd, kOr, kRecall, kCounter };

  // The same condition, however it was spelt.
  [[nodiscard]] bool same_as(const Node& other) const;
  // Whether it depends on a trigger's memory.
  [[nodiscard]] bool recalls() const;
  [[nodiscard]] bool reads(protocol::Source source) const;

  Type type = Type::kTest;
  Test test;
  std::vector<Node> children;
  hw::Relation relation;
  std::uint32_t index = 0;
  std::uint32_t number = 0;
};

// What a running trigger has counted and remembered.
struct Memory {
  std::vector<std::uint32_t> counters;
  std::vector<std::optional<Value>> values;
};

bool evaluate(const Node& node, const protocol::Subject& subject, const Memory& memory);
// A masked operand as a number of its own: shifted down to the mask's lowest bit.
std::optional<Value> extract(const protocol::Operand& operand, Value mask,
                             const protocol::Subject& subject);

// A condition on one event, in the subset of Wireshark's filters that docs/reference/expressions.md
// gives.
struct Expression {
  // `origin` names the text in messages: an option, or a file. Throws InputError.
  static Expression parse(std::string_view text, std::string_view origin = "expression");

  [[nodiscard]] bool matches(const protocol::Subject& subject, const Memory& memory = {}) const {
    return (kinds & protocol::kind_bit(subject.record.kind)) != 0 &&
           evaluate(root, subject, memory);
  }

  Node root;
  protocol::Kinds kinds = protocol::kPacketKinds;  // What it can match at all
  protocol::Kinds named_kinds = 0;  // Those that it asks for by name, not by way of an error
  std::string text;
};

}  // namespace ibscope::trigger
