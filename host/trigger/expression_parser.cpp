#include "expression_parser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "operand_parser.hpp"
#include "relation_parser.hpp"

namespace ibscope::trigger {
namespace {

using protocol::Field;
using protocol::Format;
using protocol::Source;

constexpr int kMaxDepth = 100;
constexpr std::size_t kMostCopiedNodes = 1000;
constexpr std::uint8_t kLineErrors = error_bit(hw::Error::kCode) |
                                     error_bit(hw::Error::kDisparity) |
                                     error_bit(hw::Error::kDelimiter);

// What is not a packet matches only an expression that names it.
protocol::Kinds kinds_named_by(const protocol::Operand& operand) {
  if (operand.source == Source::kError && (operand.bit & kLineErrors) != 0) {
    return protocol::kind_bit(Kind::kLineError);
  }
  if (operand.source == Source::kExt) return protocol::kind_bit(Kind::kInput);
  if (operand.source == Source::kTrigger) return ~protocol::Kinds{0};
  if (operand.source != Source::kKind) return 0;
  const protocol::Kinds kind = 1U << operand.bit;
  return (kind & protocol::kOrderedSetKinds) != 0 ? protocol::kOrderedSetKinds : kind;
}

void label(Node& node, std::string_view text) {
  constexpr std::size_t kLongest = 120;
  if (node.children.empty()) node.test.text = text.substr(0, kLongest);
  for (Node& child : node.children) label(child, text);
}

std::size_t count_nodes(const Node& node) {
  std::size_t count = 1;
  for (const Node& child : node.children) count += count_nodes(child);
  return count;
}

class ExpressionParser {
 public:
  ExpressionParser(Tokens& tokens, Scope& scope) : tokens_(tokens), scope_(scope) {}

  Expression parse() {
    const Token& first = tokens_.peek();
    Node root = alternatives(0);
    return {std::move(root), kinds_, named_kinds_, std::string(tokens_.text_since(first)),
            tokens_.place(first)};
  }

 private:
  Node named_event(const Expression& event) {
    const Token& name = tokens_.take();
    copied_nodes_ += count_nodes(event.root);
    if (copied_nodes_ > kMostCopiedNodes) {
      tokens_.fail(name, fmt::format("its events add up to more than {} parts", kMostCopiedNodes));
    }
    kinds_ |= event.kinds;
    named_kinds_ |= event.named_kinds;
    return event.root;
  }

  Node alternatives(int depth) {
    std::vector<Node> children;
    do {
      children.push_back(conjunction(depth));
    } while (tokens_.accept({"or", "||"}));
    return joined(Node::Type::kOr, std::move(children));
  }

  Node conjunction(int depth) {
    std::vector<Node> children;
    do {
      children.push_back(unary(depth));
    } while (tokens_.accept({"and", "&&"}));
    return joined(Node::Type::kAnd, std::move(children));
  }

  Node unary(int depth) {
    const Token& first = tokens_.peek();
    if (depth > kMaxDepth) tokens_.fail(first, fmt::format("nested deeper than {}", kMaxDepth));
    if (tokens_.accept({"not", "!"})) return negated(unary(depth + 1));
    if (tokens_.at({"("}) && !at_comparand_in_parentheses()) {
      tokens_.take();
      Node inner = alternatives(depth + 1);
      tokens_.expect(")");
      return inner;
    }
    if (const auto event = scope_.events.find(lower_case(first.text));
        event != scope_.events.end()) {
      return named_event(event->second);
    }
    Node node = comparison();
    label(node, tokens_.text_since(first));
    return node;
  }

  [[nodiscard]] bool at_relation(std::size_t ahead) const {
    return trigger::at_relation(tokens_, ahead);
  }

  // Words that the language gained later are keywords only if the file has not named them.
  [[nodiscard]] bool at_keyword(const std::string& word) const {
    return tokens_.at({word}) && !scope_.events.contains(word) &&
           !scope_.find(Variable::Type::kCounter, word);
  }

  // In `on ack -> count ack`, the first is still the flag.
  [[nodiscard]] bool at_counter() const {
    if (!scope_.find(Variable::Type::kCounter, tokens_.peek().text)) return false;
    const Field* const field = protocol::find_field(tokens_.peek().text, scope_.description);
    return field == nullptr || at_relation(1) ||
           (tokens_.at({"["}, 1) && field->format != Format::kBytes);
  }

  // As in (bth.opcode & 0x1f) == 4, or (bth.psn - $last) < 4.
  [[nodiscard]] bool at_comparand_in_parentheses() const {
    constexpr std::size_t kLongest = 40;
    for (std::size_t ahead = 1; ahead < kLongest && !tokens_.at({"("}, ahead); ++ahead) {
      if (tokens_.at({")"}, ahead)) return at_relation(ahead + 1);
    }
    return false;
  }

  Node comparison() {
    if (at_counter()) return parse_counter_test(tokens_, scope_);
    if (at_keyword("exists") && tokens_.accept({"exists"})) return parse_exists(tokens_, scope_);
    if (const auto opcode = protocol::find_opcode(tokens_.peek().text)) {
      tokens_.take();
      return Comparand{*opcode->field}.within({{opcode->value, opcode->value}});
    }
    const bool in_parentheses = tokens_.accept({"("});
    const Token& first = tokens_.peek();
    if (first.text.starts_with('$'))
      return parse_two_sides(tokens_, scope_, std::nullopt, in_parentheses);
    const Comparand left = comparand();
    const bool is_text = protocol::is_text(left.field.format);
    const auto at_other_side = [&](std::size_t ahead) {
      return !is_text && at_second_side(tokens_, scope_, ahead) &&
             left.field.value_named(tokens_.peek(ahead + 1).text) == nullptr;
    };
    if (at_other_side(in_parentheses && tokens_.at({")"}) ? 1 : 0))
      return parse_two_sides(tokens_, scope_, as_number(tokens_, first, left), in_parentheses);
    if (in_parentheses) tokens_.expect(")");
    if (tokens_.at({"="})) tokens_.fail(tokens_.peek(), "write == to compare");
    const bool outside = tokens_.at({"not"}) && at_relation(0) && tokens_.accept({"not"});
    const bool is_about_all = tokens_.at({"!=", "ne"});
    Node node = placed(left.field, is_text ? on_text(left) : on_value(left));
    node = is_about_all ? left.everywhere(std::move(node)) : left.anywhere(std::move(node));
    return outside ? negated(std::move(node)) : node;
  }

  Node on_text(const Comparand& left) {
    const auto test = [this, &left](bool outside, bool anywhere) {
      const bool is_quoted = tokens_.peek().type == Token::Type::kString;
      const std::string_view text =
          (is_quoted ? tokens_.take() : tokens_.expect_word("a text")).text;
      return Node{.test = {.operand = left.field.operand,
                           .outside = outside,
                           .wanted = lower_case(is_quoted ? text.substr(1, text.size() - 2) : text),
                           .anywhere = anywhere}};
    };
    if (tokens_.accept({"==", "eq"})) return test(false, false);
    if (tokens_.accept({"!=", "ne"})) return test(true, false);
    if (tokens_.accept({"contains"})) return test(false, true);
    if (!at_relation(0)) return left.present();
    if (!tokens_.accept({"in"}))
      tokens_.fail(tokens_.peek(), "text takes only ==, !=, in and contains");
    std::vector<Node> choices;
    tokens_.expect("{");
    do {
      choices.push_back(test(false, false));
      tokens_.accept({","});
    } while (!tokens_.accept({"}"}));
    return joined(Node::Type::kOr, std::move(choices));
  }

  Node on_value(const Comparand& left) {
    if (at_keyword("contains")) return contains(left);
    if (!at_relation(0)) return alone(left);
    if (left.field.format == Format::kCodes)
      tokens_.fail(tokens_.peek(), "codes cannot be compared");
    if (tokens_.accept({"==", "eq"})) return left.equal(literal(left));
    if (tokens_.accept({"!=", "ne"})) return left.unequal(literal(left));
    if (tokens_.accept({"in"})) return members(left);

    const bool below = tokens_.at({"<", "<=", "lt", "le"});
    const bool strict = tokens_.at({"<", ">", "lt", "gt"});
    tokens_.take();
    const Value bound = ordinal(left);
    // A strict bound is the outside of the other side, which needs no value beyond the field's.
    const Range side =
        below != strict ? Range{0, bound} : Range{bound, protocol::ones(left.field.operand.bits)};
    return left.within({side}, strict);
  }

  static Node alone(const Comparand& left) {
    if (left.mask) {
      const std::size_t size = left.mask->value.size();
      return left.unequal({std::vector<std::uint8_t>(size), std::vector<std::uint8_t>(size, 0xFF)});
    }
    if (left.field.format == Format::kFlag) return left.within({{1, 1}});
    if (!left.field.name.empty() && left.field.format == Format::kBytes) {
      // A header is there as soon as its first byte is.
      Comparand first_byte = left;
      first_byte.field.operand.bits = 8;
      return first_byte.present();
    }
    return left.present();
  }

  Comparand comparand() {
    Comparand left = parse_comparand(tokens_, scope_);
    const protocol::Operand& operand = left.field.operand;
    kinds_ |= kinds_named_by(operand);
    if (operand.source == Source::kKind || operand.source == Source::kExt)
      named_kinds_ |= kinds_named_by(operand);
    return left;
  }

  Node contains(const Comparand& left) {
    const Token& keyword = tokens_.take();
    if (left.field.format != Format::kBytes || left.mask)
      tokens_.fail(keyword, "only bytes and text can contain something, as in 'payload contains'");
    Comparand any_length = left;
    any_length.field.operand.bits = 0;
    any_length.open_ended = true;
    const Literal wanted = literal(any_length);
    Node found{.test = {.operand = left.field.operand, .pattern = {{wanted.value, wanted.care}}}};
    const bool is_slice = left.field.name.empty();
    return is_slice ? joined(Node::Type::kAnd, {left.present(), std::move(found)}) : found;
  }

  Node members(const Comparand& left) {
    std::vector<Node> choices;
    std::vector<Range> ranges;
    tokens_.expect("{");
    do {
      if (tokens_.at({".."}, 1)) {
        const Token& first = tokens_.peek();
        const Value low = ordinal(left);
        tokens_.take();
        ranges.push_back({low, ordinal(left)});
        if (ranges.back().high < low) tokens_.fail(first, "the range ends below its start");
      } else if (const Literal one = literal(left); one.has_wildcards || !left.is_ordinal()) {
        choices.push_back(left.equal(one));
      } else {
        ranges.push_back({number_of(one.value), number_of(one.value)});
      }
    } while ((tokens_.accept({","}) || tokens_.peek().type == Token::Type::kWord) &&
             !tokens_.at({"}"}));
    tokens_.expect("}");
    if (!ranges.empty()) choices.push_back(left.within(std::move(ranges)));
    return joined(Node::Type::kOr, std::move(choices));
  }

  Value ordinal(const Comparand& left) {
    if (!left.is_ordinal()) tokens_.fail(tokens_.peek(), "only up to 16 bytes have an order");
    return number_of(literal(left, parse_exact_value).value);
  }

  // A remembered value may have the name of a literal, so that is tried first.
  Literal literal(const Comparand& left, decltype(parse_value)& parse = parse_value) {
    const Token& token = tokens_.peek();
    try {
      return parse(tokens_, left);
    } catch (const InputError&) {
      if (!scope_.find(Variable::Type::kValue, token.text)) throw;
      tokens_.fail(token, why_no_field(scope_, token.text));
    }
  }

  Tokens& tokens_;
  Scope& scope_;
  std::size_t copied_nodes_ = 0;
  protocol::Kinds kinds_ = protocol::kPacketKinds;
  protocol::Kinds named_kinds_ = 0;
};

}  // namespace

Expression parse_expression(Tokens& tokens, Scope& scope) {
  return ExpressionParser(tokens, scope).parse();
}

}  // namespace ibscope::trigger
