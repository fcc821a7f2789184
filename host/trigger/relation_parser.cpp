#include "relation_parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "operand_parser.hpp"

namespace ibscope::trigger {
namespace {

using protocol::ones;

constexpr const char* kNeverNegative =
    "a difference wraps, so it is never below 0; for the order of PSNs, write 'A before B'";

// A field or a remembered value.
struct Side {
  std::optional<Number> field;
  EntryPointer entry;
};

Node node_of(Node::Type type, Comparison comparison) {
  return {.type = type, .comparison = std::make_shared<const Comparison>(std::move(comparison))};
}

bool at_side(const Tokens& tokens, const Scope& scope, std::size_t ahead) {
  const std::string_view text = tokens.peek(ahead).text;
  return text.starts_with('$') ||
         (!protocol::find_opcode(text) &&
          protocol::find_field_or_row_field(text, scope.description) != nullptr);
}

hw::Relation take_relation(Tokens& tokens) {
  const hw::Relation result{tokens.at({"<", "<=", "!=", "lt", "le", "ne"}),
                            tokens.at({"==", "<=", ">=", "eq", "le", "ge"}),
                            tokens.at({">", ">=", "!=", "gt", "ge", "ne"})};
  if (result == hw::Relation{}) tokens.fail_expected("a comparison such as == or >=");
  tokens.take();
  return result;
}

class TwoSides {
 public:
  TwoSides(Tokens& tokens, Scope& scope, std::optional<Number> field)
      : tokens_(tokens), scope_(scope), left_(field ? Side{std::move(field)} : side()) {}

  Node parse(bool in_parentheses) {
    const bool subtracts = tokens_.accept({"-"});
    if (subtracts) take_right();
    if (in_parentheses) tokens_.expect(")");
    if (subtracts) return difference();
    if (tokens_.accept({"before"})) {
      take_right();
      return wrapping(Value{1} << (width() - 1), ones(width()));
    }
    if (tokens_.accept({"after"})) {
      take_right();
      return wrapping(1, Value{1} << (width() - 1));
    }
    if (left_.entry && !at_relation(tokens_))
      tokens_.fail_expected("a comparison; to ask whether it is remembered, write 'exists NAME'");
    const hw::Relation relation = take_relation(tokens_);
    if (left_.entry && !at_side(tokens_, scope_, 0)) {
      return node_of(Node::Type::kEntry,
                     {.entry = left_.entry,
                      .relation = relation,
                      .number = tokens_.take_number("a number", 0, UINT64_MAX)});
    }
    take_right();
    if (tokens_.at({"+", "-"})) return with_offset(relation);
    if (left_.entry) return node({.relation = {relation.greater, relation.equal, relation.less}});
    return node({.relation = relation});
  }

 private:
  Side side() {
    if (!tokens_.peek().text.starts_with('$')) return {parse_field_number(tokens_, scope_)};
    return {std::nullopt, parse_entry(tokens_, scope_, Variable::Type::kValue)};
  }

  void take_right() {
    const Token& first = tokens_.peek();
    if (!at_side(tokens_, scope_, 0) && first.text.find_first_of("0123456789") == 0)
      tokens_.fail(first, "expected a field or a remembered value, and not a number");
    right_ = side();
    if (left_.entry && right_.entry) tokens_.fail(first, "one side must be a field of the packet");
  }

  // A difference wraps at the width of its wider field.
  [[nodiscard]] std::uint32_t width() const {
    return std::max(left_.field ? left_.field->width() : 0,
                    right_.field ? right_.field->width() : 0);
  }

  // The field comes first in a Comparison, whichever side it was on.
  [[nodiscard]] Node node(Comparison comparison) const {
    comparison.field = left_.field ? left_.field : right_.field;
    comparison.entry = left_.entry ? left_.entry : right_.entry;
    if (!comparison.entry) comparison.other = right_.field;
    const Node::Type type = comparison.entry ? Node::Type::kRecall : Node::Type::kFields;
    return node_of(type, std::move(comparison));
  }

  // Left minus right is in a range, which may itself wrap.
  [[nodiscard]] Node wrapping(Value low, Value high) const {
    const Value mask = ones(width());
    const Range range =
        left_.entry ? Range{-high & mask, -low & mask} : Range{low & mask, high & mask};
    return node({.wrap = Wrap{width(), range}});
  }

  Value bound() {
    if (tokens_.at({"-"})) tokens_.fail(tokens_.peek(), kNeverNegative);
    return tokens_.take_number("a difference", 0, static_cast<std::uint64_t>(ones(width())));
  }

  // As in `bth.psn == $last + 1`.
  Node with_offset(hw::Relation relation) {
    const Token& sign = tokens_.take();
    if (relation.less != relation.greater)
      tokens_.fail(sign, "a sum wraps, so it has no order; write a difference, as in 'A - B < 64'");
    const Value offset = sign.text == "-" ? -bound() : bound();
    return relation.equal ? wrapping(offset, offset) : wrapping(offset + 1, offset - 1);
  }

  Node difference() {
    if (tokens_.at({"in", "not"})) return members();
    const Token& symbol = tokens_.peek();
    const auto [less, equal, greater] = take_relation(tokens_);
    const Value number = bound();
    if (number == 0 && less != equal && equal == greater) tokens_.fail(symbol, kNeverNegative);
    if (number == ones(width()) && less == equal && equal != greater)
      tokens_.fail(symbol, fmt::format("a difference of {} bits is never more", width()));
    if (less && greater) return wrapping(number + 1, number - 1);
    return wrapping(less ? 0 : number + (equal ? 0 : 1),
                    greater ? ones(width()) : number - (equal ? 0 : 1));
  }

  Node members() {
    const bool outside = tokens_.accept({"not"});
    std::vector<Node> choices;
    tokens_.expect("in");
    tokens_.expect("{");
    do {
      const Token& first = tokens_.peek();
      const Value low = bound();
      const Value high = tokens_.accept({".."}) ? bound() : low;
      if (high < low) tokens_.fail(first, "the range ends below its start");
      choices.push_back(wrapping(low, high));
      tokens_.accept({","});
    } while (!tokens_.accept({"}"}));
    Node inside = joined(Node::Type::kOr, std::move(choices));
    return outside ? negated(std::move(inside)) : inside;
  }

  Tokens& tokens_;
  Scope& scope_;
  Side left_;
  Side right_;
};

}  // namespace

bool at_relation(const Tokens& tokens, std::size_t ahead) {
  return tokens.at({"==", "!=", "<", "<=", ">", ">=", "eq", "ne", "lt", "le", "gt", "ge", "in"},
                   ahead) ||
         (tokens.at({"not"}, ahead) && tokens.at({"in"}, ahead + 1));
}

bool at_second_side(const Tokens& tokens, const Scope& scope, std::size_t ahead) {
  if (tokens.at({"before"}, ahead)) return !scope.events.contains("before");
  return tokens.at({"-"}, ahead) || ((tokens.at({"after"}, ahead) || at_relation(tokens, ahead)) &&
                                     at_side(tokens, scope, ahead + 1));
}

Node parse_two_sides(Tokens& tokens, Scope& scope, std::optional<Number> field,
                     bool in_parentheses) {
  return TwoSides(tokens, scope, std::move(field)).parse(in_parentheses);
}

Node parse_counter_test(Tokens& tokens, Scope& scope) {
  return node_of(Node::Type::kEntry, {.entry = parse_entry(tokens, scope, Variable::Type::kCounter),
                                      .relation = take_relation(tokens),
                                      .number = tokens.take_number("a number", 0, UINT32_MAX)});
}

Node parse_exists(Tokens& tokens, Scope& scope) {
  const bool in_parentheses = tokens.accept({"("});
  const Token& name = tokens.peek();
  const EntryPointer entry = parse_entry(tokens, scope, std::nullopt);
  if (in_parentheses) tokens.expect(")");
  if (scope.variables[entry->variable].type == Variable::Type::kCounter && entry->fields.empty())
    tokens.fail(name, "a counter without a key always exists; compare it with 0");
  return node_of(Node::Type::kEntry, {.entry = entry, .relation = kAnyOutcome});
}

}  // namespace ibscope::trigger
