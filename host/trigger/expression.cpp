#include "ibscope/trigger/expression.hpp"

#include <algorithm>

#include "expression_parser.hpp"

namespace ibscope::trigger {
namespace {

bool evaluate(const Node& node, const protocol::Subject& subject) {
  const auto child_holds = [&subject](const Node& child) { return evaluate(child, subject); };
  switch (node.type) {
    case Node::Type::kTest:
      return node.test.holds(subject);
    case Node::Type::kNot:
      return !child_holds(node.children.front());
    case Node::Type::kAnd:
      return std::ranges::all_of(node.children, child_holds);
    case Node::Type::kOr:
      return std::ranges::any_of(node.children, child_holds);
  }
  return false;
}

}  // namespace

bool Test::accepts(Value value) const {
  const auto contains = [masked = value & mask](const Range& range) {
    return masked >= range.low && masked <= range.high;
  };
  return std::ranges::any_of(ranges, contains) != outside;
}

bool Test::holds(const protocol::Subject& subject) const {
  const auto value = protocol::read(operand, subject);
  return value && accepts(*value);
}

Expression Expression::parse(std::string_view text, std::string_view origin) {
  Tokens tokens(text, origin);
  Expression expression = parse_expression(tokens);
  if (!tokens.at_end()) tokens.fail_expected("'and', 'or' or the end of the expression");
  return expression;
}

bool Expression::matches(const protocol::Subject& subject) const {
  return (kinds & protocol::kind_bit(subject.record.kind)) != 0 && evaluate(root, subject);
}

}  // namespace ibscope::trigger
