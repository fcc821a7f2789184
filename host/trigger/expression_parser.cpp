#include "expression_parser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "comparison.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::trigger {
namespace {

using protocol::Field;
using protocol::Format;
using protocol::Source;

constexpr int kMaxDepth = 100;
constexpr std::size_t kMostCopiedNodes = 1000;
constexpr std::uint32_t kMaxSliceEnd = hw::kMaxPacketBytes;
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
  ExpressionParser(Tokens& tokens, const Scope& scope) : tokens_(tokens), scope_(scope) {}

  Expression parse() {
    const Token& first = tokens_.peek();
    Node root = alternatives(0);
    return {std::move(root), kinds_, named_kinds_, std::string(tokens_.text_since(first))};
  }

  Test rememberable() {
    const Token& first = tokens_.peek();
    const Comparand left = comparand();
    Test test = rememberable(left, first);
    if (left.field.places.size() > 1)
      tokens_.fail(first,
                   "this field has more than one place; remember a slice of mad.data instead");
    if (!left.field.places.empty()) test.operand.bit += left.field.places.front().bit;
    test.text = tokens_.text_since(first);
    return test;
  }

 private:
  [[nodiscard]] Test rememberable(const Comparand& left, const Token& at) const {
    const protocol::Operand& operand = left.field.operand;
    if ((operand.source != Source::kHeader && operand.source != Source::kLength) ||
        left.field.format == Format::kFlag || !is_ordinal(left)) {
      tokens_.fail(at, "only a header field, frame.len or up to 16 bytes can be remembered");
    }
    const Value mask = left.mask ? number_of(left.mask->value) : protocol::ones(operand.bits);
    if (mask == 0) tokens_.fail(at, "the mask leaves nothing to remember");
    return {operand, mask};
  }

  hw::Relation relation() {
    const hw::Relation result{tokens_.at({"<", "<=", "!=", "lt", "le", "ne"}),
                              tokens_.at({"==", "<=", ">=", "eq", "le", "ge"}),
                              tokens_.at({">", ">=", "!=", "gt", "ge", "ne"})};
    if (result == hw::Relation{}) tokens_.fail_expected("a comparison such as == or >=");
    tokens_.take();
    return result;
  }

  Node recall(const Comparand& left, const Token& first) {
    Node node{
        .type = Node::Type::kRecall, .test = rememberable(left, first), .relation = relation()};
    const Token& name = tokens_.take();
    node.index = static_cast<std::uint32_t>(
        tokens_.index_of(name, name.text.substr(1), scope_.values, "nothing is remembered as"));
    if (tokens_.at({"+", "-"}))
      tokens_.fail(tokens_.peek(), "add where it is remembered, as in 'remember x = bth.psn + 1'");
    return node;
  }

  Node counter_test(std::uint32_t counter) {
    tokens_.take();
    Node node{.type = Node::Type::kCounter, .relation = relation(), .index = counter};
    node.number = static_cast<std::uint32_t>(tokens_.take_number("a number", 0, UINT32_MAX));
    return node;
  }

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
    return tokens_.at({"==", "!=", "<", "<=", ">", ">=", "eq", "ne", "lt", "le", "gt", "ge", "in"},
                      ahead) ||
           (tokens_.at({"not"}, ahead) && tokens_.at({"in"}, ahead + 1));
  }

  // As in (bth.opcode & 0x1f) == 4.
  [[nodiscard]] bool at_comparand_in_parentheses() const {
    constexpr std::size_t kLongest = 10;
    for (std::size_t ahead = 1; ahead < kLongest && !tokens_.at({"("}, ahead); ++ahead) {
      if (tokens_.at({")"}, ahead)) return at_relation(ahead + 1);
    }
    return false;
  }

  Node comparison() {
    const Token& first = tokens_.peek();
    const auto counter = std::ranges::find(scope_.counters, lower_case(first.text));
    // In `on ack -> count ack`, the first is still the flag.
    const bool is_built_in = protocol::find_field(first.text) != nullptr && !at_relation(1);
    if (counter != scope_.counters.end() && !is_built_in) {
      return counter_test(static_cast<std::uint32_t>(counter - scope_.counters.begin()));
    }
    if (const auto opcode = protocol::find_opcode(tokens_.peek().text)) {
      tokens_.take();
      return Comparand{*opcode->field}.within({{opcode->value, opcode->value}});
    }
    const bool parenthesised = tokens_.accept({"("});
    const Comparand left = comparand();
    if (parenthesised) tokens_.expect(")");
    if (tokens_.at({"="})) tokens_.fail(tokens_.peek(), "write == to compare");
    const bool outside = tokens_.at({"not"}) && at_relation(0) && tokens_.accept({"not"});
    Node node = placed(
        left.field, protocol::is_text(left.field.format) ? on_text(left) : on_value(left, first));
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

  Node on_value(const Comparand& left, const Token& first) {
    if (!at_relation(0)) return alone(left);
    if (left.field.format == Format::kCodes)
      tokens_.fail(tokens_.peek(), "codes cannot be compared");
    if (tokens_.peek(1).text.starts_with('$')) return recall(left, first);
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
    const Token& name = tokens_.expect_word("a field");
    const Field* const field = protocol::find_field_or_row_field(name.text);
    if (field == nullptr) {
      const bool is_value = name.text.find_first_of("0123456789$") == 0;
      std::vector<std::string_view> named(scope_.counters.begin(), scope_.counters.end());
      for (const auto& event : scope_.events) named.emplace_back(event.first);
      tokens_.fail(name, is_value ? "expected a field; write it first, as in lrh.slid == 4"
                                  : protocol::describe_unknown(name.text, named));
    }
    kinds_ |= kinds_named_by(field->operand);
    if (field->operand.source == Source::kKind || field->operand.source == Source::kExt)
      named_kinds_ |= kinds_named_by(field->operand);
    Comparand left{*field};
    left.open_ended = field->format == Format::kBytes && field->operand.bits == 0;
    if (tokens_.at({"["})) slice(left);
    if (!protocol::is_text(field->format) && tokens_.accept({"&"})) {
      if (left.open_ended) tokens_.fail(name, "take a slice to mask, such as payload[0:4]");
      left.mask = exact_literal(left);
    }
    return left;
  }

  // [offset:length], [first-last], [:length] or [offset].
  void slice(Comparand& left) {
    protocol::Operand& operand = left.field.operand;
    const Token& open = tokens_.take();
    if (left.field.format != Format::kBytes && left.field.format != Format::kGid) {
      tokens_.fail(open, fmt::format("{} is a number; mask it with & instead", left.field.name));
    }
    const Token& first = tokens_.peek();
    std::string text;
    while (tokens_.peek().type == Token::Type::kWord || tokens_.at({"-"}))
      text += tokens_.take().text;
    tokens_.expect("]");
    const std::size_t mark = text.find_first_of(":-");
    if (text.starts_with('-') || mark == text.size() - 1) {
      tokens_.fail(first, "a slice needs an offset from the start and a length, as in [20:2]");
    }
    const std::uint64_t offset = mark == 0 ? 0 : number(first, text.substr(0, mark));
    std::uint64_t length = 1;
    if (mark != std::string::npos) {
      length = number(first, text.substr(mark + 1));
      if (text[mark] == '-') length = length < offset ? 0 : length - offset + 1;
    }
    const std::uint32_t size = left.open_ended ? kMaxSliceEnd - operand.bit / 8 : operand.bits / 8;
    if (length == 0) tokens_.fail(first, "the slice is empty");
    if (offset >= size || length > size - offset) {
      tokens_.fail(first, fmt::format("{} has at most {} bytes", left.field.name, size));
    }
    operand.bit += static_cast<std::uint32_t>(8 * offset);
    operand.bits = static_cast<std::uint32_t>(8 * length);
    left.field.name = {};
    left.field.format = Format::kBytes;
    left.open_ended = false;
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
      } else if (const Literal one = literal(left); one.has_wildcards || !is_ordinal(left)) {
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

  static bool is_ordinal(const Comparand& left) {
    return !left.open_ended && left.field.operand.bits <= 8 * sizeof(Value);
  }

  Value ordinal(const Comparand& left) {
    if (!is_ordinal(left)) tokens_.fail(tokens_.peek(), "only up to 16 bytes have an order");
    return number_of(exact_literal(left).value);
  }

  Literal exact_literal(const Comparand& left) {
    const Token& token = tokens_.peek();
    Literal result = literal(left);
    if (result.has_wildcards) tokens_.fail(token, "a pattern with x works only with == and !=");
    return result;
  }

  Literal literal(const Comparand& left) {
    const Token& token = tokens_.peek().type == Token::Type::kString
                             ? tokens_.take()
                             : tokens_.expect_word("a value");
    if (token.text.starts_with('$'))
      tokens_.fail(token, "a remembered value can only follow a comparison such as == or >=");
    Literal result;
    try {
      result = parse_literal(token.text, left.field.format, left.field.operand.bits);
    } catch (const InputError& error) {
      tokens_.fail(token, error.what());
    }
    if (result.value.size() >= kMaxSliceEnd - left.field.operand.bit / 8 && left.open_ended) {
      tokens_.fail(token, "longer than any packet");
    }
    return result;
  }

  [[nodiscard]] std::uint64_t number(const Token& token, std::string_view text) const {
    try {
      return parse_number(text);
    } catch (const InputError& error) {
      tokens_.fail(token, error.what());
    }
  }

  Tokens& tokens_;
  const Scope& scope_;
  std::size_t copied_nodes_ = 0;
  protocol::Kinds kinds_ = protocol::kPacketKinds;
  protocol::Kinds named_kinds_ = 0;
};

}  // namespace

Expression parse_expression(Tokens& tokens, const Scope& scope) {
  return ExpressionParser(tokens, scope).parse();
}

Test parse_rememberable(Tokens& tokens) { return ExpressionParser(tokens, {}).rememberable(); }

}  // namespace ibscope::trigger
