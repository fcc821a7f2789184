#include "ibscope/trigger/expression.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "expression_parser.hpp"
#include "ibscope/text.hpp"

namespace ibscope::trigger {
namespace {

Truth truth_of(bool holds) { return holds ? Truth::kYes : Truth::kNo; }

Truth against_entry(const Comparison& comparison, const protocol::Subject& subject,
                    const Memory& memory) {
  const auto field = comparison.field ? comparison.field->read(subject) : std::nullopt;
  const auto key = comparison.entry->key_of(subject);
  if (!key || (comparison.field && !field)) return Truth::kNo;
  const Entries& entries = memory[comparison.entry->variable];
  const Value* const stored = entries.find(*key);
  if (stored == nullptr) return entries.is_lossy() ? Truth::kUnknown : Truth::kNo;
  return truth_of(field ? comparison.accepts(*field, *stored)
                        : comparison.accepts(*stored, comparison.number));
}

[[gnu::noinline]] bool holds_pattern(const Test& test, const protocol::Subject& subject) {
  const protocol::Field field{.format = protocol::Format::kBytes, .operand = test.operand};
  return test.pattern->is_in(protocol::bytes_of_field(field, subject));
}

}  // namespace

bool Pattern::is_in(Bytes bytes) const {
  // memmem takes time in line with the packet, however long and repetitive the pattern is.
  if (std::ranges::count(care, 0xFF) == std::ssize(care))
    return !bytes.empty() && memmem(bytes.data(), bytes.size(), value.data(), value.size());
  for (; bytes.size() >= value.size(); bytes = bytes.subspan(1)) {
    std::size_t same = 0;
    while (same < value.size() && (bytes[same] & care[same]) == value[same]) ++same;
    if (same == value.size()) return true;
  }
  return false;
}

bool Comparison::accepts(Value a, Value b) const {
  if (!wrap) return a < b ? relation.less : a == b ? relation.equal : relation.greater;
  const auto& [low, high] = wrap->range;
  const Value mask = protocol::ones(wrap->bits);
  return ((a - b - low) & mask) <= ((high - low) & mask);
}

bool evaluate(const Node& node, const protocol::Subject& subject) {
  const auto child_holds = [&](const Node& child) {
    if (child.type == Node::Type::kTest) return child.test.holds(subject);
    return evaluate(child, subject);
  };
  switch (node.type) {
    case Node::Type::kTest:
      return node.test.holds(subject);
    case Node::Type::kNot:
      return !child_holds(node.children.front());
    case Node::Type::kAnd:
      return std::ranges::all_of(node.children, child_holds);
    case Node::Type::kOr:
      return std::ranges::any_of(node.children, child_holds);
    case Node::Type::kFields: {
      const auto a = node.comparison->field->read(subject);
      const auto b = node.comparison->other->read(subject);
      return a && b && node.comparison->accepts(*a, *b);
    }
    default:
      return false;
  }
}

Truth evaluate(const Node& node, const protocol::Subject& subject, const Memory& memory) {
  switch (node.type) {
    case Node::Type::kTest:
      return truth_of(node.test.holds(subject));
    case Node::Type::kNot: {
      const Truth inner = evaluate(node.children.front(), subject, memory);
      return inner == Truth::kUnknown ? inner : truth_of(inner == Truth::kNo);
    }
    case Node::Type::kAnd:
    case Node::Type::kOr: {
      const Truth decisive = truth_of(node.type == Node::Type::kOr);
      Truth result = truth_of(node.type == Node::Type::kAnd);
      for (const Node& child : node.children) {
        const Truth part = evaluate(child, subject, memory);
        if (part == decisive) return part;
        if (part == Truth::kUnknown) result = part;
      }
      return result;
    }
    case Node::Type::kRecall:
    case Node::Type::kEntry:
      return against_entry(*node.comparison, subject, memory);
    default:
      return truth_of(evaluate(node, subject));
  }
}

bool Node::same_as(const Node& other) const {
  const auto own_parts = [](const Node& node) {
    return std::tie(node.type, node.test.operand, node.test.mask, node.test.ranges,
                    node.test.outside, node.test.wanted, node.test.anywhere, node.test.pattern);
  };
  return own_parts(*this) == own_parts(other) &&
         (!comparison || *comparison == *other.comparison) &&
         std::ranges::equal(children, other.children, &Node::same_as);
}

bool Node::recalls() const {
  return (comparison && comparison->entry) || std::ranges::any_of(children, &Node::recalls);
}

bool Node::reads(protocol::Source source) const {
  if (type == Type::kFields) {
    return comparison->field->field.operand.source == source ||
           comparison->other->field.operand.source == source;
  }
  return (type == Type::kTest && test.operand.source == source) ||
         std::ranges::any_of(children, [source](const Node& child) { return child.reads(source); });
}

bool Test::accepts(Value value) const {
  const auto contains = [masked = value & mask](const Range& range) {
    return masked >= range.low && masked <= range.high;
  };
  return std::ranges::any_of(ranges, contains) != outside;
}

[[gnu::flatten]] bool Test::holds(const protocol::Subject& subject) const {
  if (wanted) [[unlikely]] {
    const auto found = protocol::read_text(operand, subject);
    const std::string lower = lower_case(found.value_or(""));
    return found &&
           (anywhere ? lower.find(*wanted) != std::string::npos : lower == *wanted) != outside;
  }
  if (pattern) [[unlikely]]
    return holds_pattern(*this, subject);
  const auto value = protocol::read(operand, subject);
  return value && accepts(*value);
}

Expression Expression::parse(std::string_view text, std::string_view origin,
                             const protocol::Description* description) {
  Tokens tokens(text, origin);
  Scope scope{description};
  Expression expression = parse_expression(tokens, scope);
  if (!tokens.at_end()) tokens.fail_expected("'and', 'or' or the end of the expression");
  return expression;
}

}  // namespace ibscope::trigger
