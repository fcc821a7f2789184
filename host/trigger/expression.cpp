#include "ibscope/trigger/expression.hpp"

#include <algorithm>
#include <tuple>

#include "expression_parser.hpp"
#include "ibscope/text.hpp"

namespace ibscope::trigger {
namespace {

bool relates(Value a, Value b, hw::Relation relation) {
  return a < b ? relation.less : a == b ? relation.equal : relation.greater;
}

}  // namespace

std::optional<Value> extract(const protocol::Operand& operand, Value mask,
                             const protocol::Subject& subject) {
  const auto value = protocol::read(operand, subject);
  return value ? std::optional((*value & mask) >> protocol::lowest_bit(mask)) : std::nullopt;
}

bool evaluate(const Node& node, const protocol::Subject& subject, const Memory& memory) {
  const auto child_holds = [&](const Node& child) {
    if (child.type == Node::Type::kTest) return child.test.holds(subject);
    return evaluate(child, subject, memory);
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
    case Node::Type::kRecall: {
      const auto value = extract(node.test.operand, node.test.mask, subject);
      const auto& remembered = memory.values.at(node.index);
      return value && remembered && relates(*value, *remembered, node.relation);
    }
    case Node::Type::kCounter:
      return relates(memory.counters.at(node.index), node.number, node.relation);
  }
  return false;
}

bool Node::same_as(const Node& other) const {
  const auto own_parts = [](const Node& node) {
    return std::tie(node.type, node.test.operand, node.test.mask, node.test.ranges,
                    node.test.outside, node.test.wanted, node.test.anywhere, node.relation,
                    node.index, node.number);
  };
  return own_parts(*this) == own_parts(other) &&
         std::ranges::equal(children, other.children, &Node::same_as);
}

bool Node::recalls() const {
  return type == Type::kRecall || type == Type::kCounter ||
         std::ranges::any_of(children, &Node::recalls);
}

bool Node::reads(protocol::Source source) const {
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
  const auto value = protocol::read(operand, subject);
  return value && accepts(*value);
}

Expression Expression::parse(std::string_view text, std::string_view origin) {
  Tokens tokens(text, origin);
  Expression expression = parse_expression(tokens, {});
  if (!tokens.at_end()) tokens.fail_expected("'and', 'or' or the end of the expression");
  return expression;
}

}  // namespace ibscope::trigger
