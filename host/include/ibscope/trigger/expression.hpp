#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/protocol/fields.hpp"
#include "ibscope/trigger/memory.hpp"

namespace ibscope::trigger {

struct Range {
  Value low = 0;
  Value high = 0;

  bool operator==(const Range&) const = default;
};

// Bytes to look for, in which only the bits of `care` count.
struct Pattern {
  [[nodiscard]] bool is_in(Bytes bytes) const;
  bool operator==(const Pattern&) const = default;

  std::vector<std::uint8_t> value;
  std::vector<std::uint8_t> care;
};

// Every comparison with a constant comes down to this: the operand is present, and its masked value
// is in one of the ranges or, with `outside`, in none.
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
  // For `contains` on bytes, in place of the ranges.
  std::optional<Pattern> pattern;
};

// A difference, modulo 2 to the power of `bits`, is in the range. If that ends below its start, it
// goes through zero.
struct Wrap {
  bool operator==(const Wrap&) const = default;

  std::uint32_t bits = 0;
  Range range;
};

inline constexpr hw::Relation kAnyOutcome{true, true, true};

// A comparison of A with B. It is false if either is absent.
//
//   Node::Type  A      B
//   kFields     field  other
//   kRecall     field  entry
//   kEntry      entry  number    With kAnyOutcome, it asks whether the entry exists
struct Comparison {
  [[nodiscard]] bool accepts(Value a, Value b) const;
  bool operator==(const Comparison&) const = default;

  std::optional<Number> field;
  std::optional<Number> other;
  EntryPointer entry;
  hw::Relation relation;
  Value number = 0;
  std::optional<Wrap> wrap;  // Of A minus B, in place of the relation
};

struct Node {
  // The compiler turns kFields into kPair, which is true if comparator `test.operand.bit` is.
  enum class Type : std::uint8_t { kTest, kNot, kAnd, kOr, kFields, kRecall, kEntry, kPair };

  // The same condition, however it was spelt.
  [[nodiscard]] bool same_as(const Node& other) const;
  // Whether it depends on a trigger's memory.
  [[nodiscard]] bool recalls() const;
  [[nodiscard]] bool reads(protocol::Source source) const;

  // Calls `visit` with each node below it that has no children, from left to right.
  template <typename Visitor>
  void for_each_leaf(const Visitor& visit) const {
    if (type != Type::kNot && type != Type::kAnd && type != Type::kOr) visit(*this);
    for (const Node& child : children) child.for_each_leaf(visit);
  }

  Type type = Type::kTest;
  Test test;  // Its text is set in every leaf
  std::vector<Node> children;
  std::shared_ptr<const Comparison> comparison;
};

// A condition is unknown if it depends on an entry that may have been lost.
enum class Truth : std::uint8_t { kNo, kUnknown, kYes };

// For a node that does not recall.
bool evaluate(const Node& node, const protocol::Subject& subject);
Truth evaluate(const Node& node, const protocol::Subject& subject, const Memory& memory);

// A condition on one event, in the subset of Wireshark's filters that docs/reference/expressions.md
// gives.
struct Expression {
  // `origin` names the text in messages: an option, or a file. It may use the fields of
  // `description`. Throws InputError.
  static Expression parse(std::string_view text, std::string_view origin = "expression",
                          const protocol::Description* description = nullptr);

  [[nodiscard]] bool applies_to(const protocol::Subject& subject) const {
    return (kinds & protocol::kind_bit(subject.record.kind)) != 0;
  }
  [[nodiscard]] bool matches(const protocol::Subject& subject) const {
    return applies_to(subject) && evaluate(root, subject);
  }
  // The same for a trigger's branch, which may recall.
  [[nodiscard]] Truth judge(const protocol::Subject& subject, const Memory& memory) const {
    return applies_to(subject) ? evaluate(root, subject, memory) : Truth::kNo;
  }

  Node root;
  protocol::Kinds kinds = protocol::kPacketKinds;  // What it can match at all
  protocol::Kinds named_kinds = 0;  // Those that it asks for by name, not by way of an error
  std::string text;
  std::string place;  // For messages
};

// Whether the language could take a field of that name for something else.
bool is_reserved_word(std::string_view name);

}  // namespace ibscope::trigger
