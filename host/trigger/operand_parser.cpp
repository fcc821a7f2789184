#include "operand_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "ibscope/error.hpp"
#include "ibscope/protocol/description.hpp"
#include "ibscope/units.hpp"

namespace ibscope::trigger {
namespace {

using protocol::Format;

constexpr std::uint32_t kMaxSliceEnd = hw::kMaxPacketBytes;
// Far beyond any device. It keeps the search for an equal entry short.
constexpr std::size_t kMostEntries = 256;

std::uint64_t slice_bound(const Tokens& tokens, const Token& token, std::string_view text) {
  try {
    return parse_number(text);
  } catch (const InputError& error) {
    tokens.fail(token, error.what());
  }
}

// [offset:length], [first-last], [:length] or [offset].
void take_slice(Tokens& tokens, Comparand& left) {
  protocol::Operand& operand = left.field.operand;
  const Token& open = tokens.take();
  if (left.field.format == Format::kFlag)
    tokens.fail(open, "only a value, a counter or a timer takes a key");
  if (left.field.format != Format::kBytes && left.field.format != Format::kGid &&
      left.field.format != Format::kMac) {
    tokens.fail(open, fmt::format("{} is a number; mask it with & instead", left.field.name));
  }
  const Token& first = tokens.peek();
  std::string text;
  while (tokens.peek().type == Token::Type::kWord || tokens.at({"-"})) text += tokens.take().text;
  tokens.expect("]");
  const std::size_t mark = text.find_first_of(":-");
  if (text.starts_with('-') || mark == text.size() - 1) {
    tokens.fail(first, "a slice needs an offset from the start and a length, as in [20:2]");
  }
  const std::uint64_t offset = mark == 0 ? 0 : slice_bound(tokens, first, text.substr(0, mark));
  std::uint64_t length = 1;
  if (mark != std::string::npos) {
    length = slice_bound(tokens, first, text.substr(mark + 1));
    if (text[mark] == '-') length = length < offset ? 0 : length - offset + 1;
  }
  const std::uint32_t size = left.open_ended ? kMaxSliceEnd - operand.bit / 8 : operand.bits / 8;
  if (length == 0) tokens.fail(first, "the slice is empty");
  if (offset >= size || length > size - offset) {
    tokens.fail(first, fmt::format("{} has at most {} bytes", left.field.name, size));
  }
  operand.bit += static_cast<std::uint32_t>(8 * offset);
  operand.bits = static_cast<std::uint32_t>(8 * length);
  left.field.name = {};
  left.field.format = Format::kBytes;
  left.open_ended = false;
}

std::string widths_text(const std::vector<std::uint32_t>& widths) {
  if (widths.empty()) return "no key";
  std::string text;
  for (const std::uint32_t width : widths)
    text += fmt::format("{}{}", text.empty() ? "" : " + ", width);
  return fmt::format("a key of {} bits", text);
}

std::vector<Number> take_key_fields(Tokens& tokens, const Scope& scope) {
  std::vector<Number> fields;
  if (!tokens.accept({"["})) return fields;
  do {
    fields.push_back(parse_field_number(tokens, scope));
  } while (tokens.accept({","}));
  if (!tokens.accept({"]"})) tokens.fail_expected("',' or ']'");
  return fields;
}

void refuse_value_name(const Tokens& tokens, const Token& token, const protocol::Field& field) {
  std::vector<std::string_view> names;
  names.reserve(field.values.size());
  for (const protocol::ValueName& value : field.values) names.emplace_back(value.name);
  tokens.fail(token, fmt::format("{} has no value {}; it has {}", field.name, in_quotes(token.text),
                                 fmt::join(names, ", ")));
}

}  // namespace

std::string why_no_field(const Scope& scope, std::string_view name) {
  if (scope.find(Variable::Type::kValue, name))
    return fmt::format("write ${} for the remembered value", name);
  if (scope.find(Variable::Type::kTimer, name))
    return fmt::format("a timer has no value; write 'exists {0}', or 'after T since {0}'", name);
  if (scope.find(Variable::Type::kCounter, name))
    return "a counter can be compared only with a number";
  if (name.find_first_of("0123456789$") == 0)
    return "expected a field of the packet here. In a comparison, it comes first, as in lrh.slid "
           "== 4";
  std::vector<std::string_view> named;
  for (const Variable& variable : scope.variables) {
    if (variable.type == Variable::Type::kCounter) named.emplace_back(variable.name);
  }
  for (const auto& event : scope.events) named.emplace_back(event.first);
  return protocol::describe_unknown(name, scope.description, named);
}

Comparand parse_comparand(Tokens& tokens, const Scope& scope) {
  const Token& name = tokens.expect_word("a field");
  const protocol::Field* const field =
      protocol::find_field_or_row_field(name.text, scope.description);
  if (field == nullptr) tokens.fail(name, why_no_field(scope, name.text));
  Comparand left{*field};
  left.open_ended = field->format == Format::kBytes && field->operand.bits == 0;
  if (tokens.at({"["})) take_slice(tokens, left);
  if (!protocol::is_text(field->format) && tokens.accept({"&"})) {
    if (left.open_ended) tokens.fail(name, "take a slice to mask, such as payload[0:4]");
    left.mask = parse_exact_value(tokens, left);
  }
  return left;
}

Number as_number(const Tokens& tokens, const Token& first, const Comparand& comparand) {
  const protocol::Field& field = comparand.field;
  if (protocol::is_text(field.format) || field.format == Format::kCodes)
    tokens.fail(first, "this needs a number, and the field is not one");
  if (field.again && field.again->later_bits != 0)
    tokens.fail(first,
                "this needs one number, and the field stands for both source and destination");
  if (!comparand.is_ordinal())
    tokens.fail(first, "only up to 16 bytes make a number; take a slice, such as payload[0:4]");
  const std::uint32_t bits = field.format == Format::kFlag ? 1 : field.operand.bits;
  const Value mask = comparand.mask ? number_of(comparand.mask->value) : protocol::ones(bits);
  if (mask == 0) tokens.fail(first, "the mask leaves nothing of the field");
  return {field, mask, std::string(tokens.text_since(first))};
}

Number parse_field_number(Tokens& tokens, const Scope& scope) {
  const Token& first = tokens.peek();
  const Comparand comparand = parse_comparand(tokens, scope);
  return as_number(tokens, first, comparand);
}

Literal parse_value(Tokens& tokens, const Comparand& left) {
  const Token& token =
      tokens.peek().type == Token::Type::kString ? tokens.take() : tokens.expect_word("a value");
  if (token.text.starts_with('$'))
    tokens.fail(token, "a remembered value can only follow a comparison such as == or >=");
  // Beside a byte, 10 is hexadecimal. But a constant's value must not depend on where it is used.
  const bool is_number = token.is_constant && left.field.format == Format::kBytes &&
                         token.text.find_first_not_of("0123456789") == std::string_view::npos;
  if (is_number && left.open_ended)
    tokens.fail(token, "this constant is a number; give it bytes such as 00:10, or a string");
  const protocol::ValueName* const named = left.field.value_named(token.text);
  if (named == nullptr && !left.field.values.empty() && protocol::is_name(lower_case(token.text)))
    refuse_value_name(tokens, token, left.field);
  Literal result;
  try {
    result =
        parse_literal(named != nullptr ? std::to_string(named->value) : token.text,
                      is_number ? Format::kInteger : left.field.format, left.field.operand.bits);
  } catch (const InputError& error) {
    tokens.fail(token, error.what());
  }
  if (result.value.size() >= kMaxSliceEnd - left.field.operand.bit / 8 && left.open_ended) {
    tokens.fail(token, "longer than any packet");
  }
  return result;
}

Literal parse_exact_value(Tokens& tokens, const Comparand& left) {
  const Token& token = tokens.peek();
  Literal result = parse_value(tokens, left);
  if (result.has_wildcards)
    tokens.fail(token, "a pattern with x, or a prefix, works only with == and !=");
  return result;
}

std::size_t parse_variable(Tokens& tokens, const Scope& scope, std::optional<Variable::Type> type) {
  // In the order of Variable::Type, and then for any type.
  constexpr std::array kExpected{"a counter", "a timer", "a name", "a name"};
  constexpr std::array kComplaints{"nothing counts", "nothing starts a timer",
                                   "nothing is remembered as",
                                   "nothing remembers, counts or starts"};
  const std::size_t wording = type ? static_cast<std::size_t>(*type) : kExpected.size() - 1;
  const Token& token = tokens.expect_word(kExpected[wording]);
  const bool has_dollar = token.text.starts_with('$');
  if (has_dollar && !type) type = Variable::Type::kValue;

  if (const std::string_view name = token.text.substr(has_dollar ? 1 : 0);
      type == Variable::Type::kValue && !scope.find(*type, name) &&
      scope.find(Variable::Type::kCounter, name))
    tokens.fail(token, "this is a counter, which takes no $");

  std::vector<std::size_t> candidates;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < scope.variables.size(); ++i) {
    if (type && scope.variables[i].type != *type) continue;
    candidates.push_back(i);
    names.push_back(scope.variables[i].name);
  }
  const std::size_t found =
      tokens.index_of(token, token.text.substr(has_dollar ? 1 : 0), names, kComplaints[wording]);
  if (std::ranges::count(names, names[found]) > 1)
    tokens.fail(token, "a value, a counter or a timer share this name; rename one of them");
  return candidates[found];
}

EntryPointer parse_key(Tokens& tokens, Scope& scope, std::size_t variable, const Token& name) {
  Variable& named = scope.variables[variable];
  Entry entry{variable, named.name, take_key_fields(tokens, scope)};
  if (entry.fields.size() > kMostKeyFields) {
    tokens.fail(name, fmt::format("this key has {} fields, and a key can have {}",
                                  entry.fields.size(), kMostKeyFields));
  }
  std::vector<std::uint32_t> widths(entry.fields.size());
  std::ranges::transform(entry.fields, widths.begin(), &Number::width);
  if (const auto bits = std::reduce(widths.begin(), widths.end()); bits > kMostKeyBits) {
    tokens.fail(
        name, fmt::format(
                  "this key has {} bits, and a key can have {}; take a slice or a mask of a field",
                  bits, kMostKeyBits));
  }

  bool is_first = true;
  for (const EntryPointer& known : scope.entries) {
    if (known->variable == variable && known->fields == entry.fields) return known;
    is_first &= known->variable != variable;
  }
  if (is_first) {
    named.key_widths = widths;
    named.place = tokens.place(name);
  } else if (widths != named.key_widths) {
    tokens.fail(name, fmt::format("{} has {} here, but {} at {}{}", in_quotes(named.name),
                                  widths_text(widths), widths_text(named.key_widths), named.place,
                                  widths.empty() ? "; to remove all its entries, write 'forget " +
                                                       named.name + "'"
                                                 : ""));
  }
  if (scope.entries.size() == kMostEntries)
    tokens.fail(name, fmt::format("more than {} different keys", kMostEntries));
  entry.parts = lay_out_key(widths);
  return scope.entries.emplace_back(std::make_shared<const Entry>(std::move(entry)));
}

EntryPointer parse_entry(Tokens& tokens, Scope& scope, std::optional<Variable::Type> type) {
  const Token& name = tokens.peek();
  return parse_key(tokens, scope, parse_variable(tokens, scope, type), name);
}

}  // namespace ibscope::trigger
