#include "cursor.hpp"

#include <fmt/core.h>

#include "guard.hpp"
#include "ibscope/text.hpp"

using namespace ibscope;
using c::guard;

namespace {

bool is_of_rows(const protocol::Operand& operand) {
  return operand.source == protocol::Source::kRow || operand.source == protocol::Source::kRowText;
}

[[noreturn]] void refuse_field_of_rows(std::string_view name) {
  throw InputError(
      fmt::format("{} needs the analysis, which only the command ibscope has", in_quotes(name)));
}

const protocol::Subject& subject_at(const ibscope_cursor& cursor) {
  const protocol::Subject* const subject = cursor.subject();
  if (subject == nullptr) throw InputError("the last read gave no record");
  return *subject;
}

}  // namespace

bool c::is_number(const protocol::Field& field) {
  using enum protocol::Format;
  return field.format == kInteger || field.format == kFlag || field.format == kSeconds;
}

int ibscope_find_field(ibscope_cursor* cursor, const char* name, const ibscope_field** field) {
  return guard({cursor, name, field}, [&] {
    *field = nullptr;
    const protocol::Field* const found =
        protocol::find_field_or_row_field(trim(name), cursor->description);
    if (found == nullptr) throw InputError(protocol::describe_unknown(name, cursor->description));
    if (is_of_rows(found->operand)) refuse_field_of_rows(name);
    *field = &cursor->fields.emplace_back(ibscope_field{*found});
  });
}

int ibscope_field_type(const ibscope_field* field) {
  return guard({field}, [&]() -> int {
    if (field->field.format == protocol::Format::kSeconds) return IBSCOPE_FIELD_TIME;
    return c::is_number(field->field) ? IBSCOPE_FIELD_NUMBER : IBSCOPE_FIELD_TEXT;
  });
}

int ibscope_get_number(ibscope_cursor* cursor, const ibscope_field* field, uint64_t* number) {
  return guard({cursor, field, number}, [&]() -> int {
    if (!c::is_number(field->field))
      throw InputError(fmt::format("{} is no number; get it as text", field->field.name));
    const auto value = protocol::value_of(field->field, subject_at(*cursor));
    *number = static_cast<std::uint64_t>(value.value_or(0));
    return value ? IBSCOPE_OK : IBSCOPE_ABSENT;
  });
}

int ibscope_get_text(ibscope_cursor* cursor, const ibscope_field* field, const char** text) {
  return guard({cursor, field, text}, [&]() -> int {
    cursor->text.clear();
    const bool is_present = protocol::append_field(cursor->text, field->field, subject_at(*cursor));
    *text = cursor->text.c_str();
    return is_present ? IBSCOPE_OK : IBSCOPE_ABSENT;
  });
}

int ibscope_parse_filter(ibscope_cursor* cursor, const char* text, const ibscope_filter** filter) {
  return guard({cursor, text, filter}, [&] {
    *filter = nullptr;
    trigger::Expression parsed = trigger::Expression::parse(text, "filter", cursor->description);
    parsed.root.for_each_leaf([](const trigger::Node& leaf) {
      if (is_of_rows(leaf.test.operand)) refuse_field_of_rows(leaf.test.text);
    });
    *filter = &cursor->filters.emplace_back(ibscope_filter{std::move(parsed)});
  });
}

int ibscope_matches(ibscope_cursor* cursor, const ibscope_filter* filter) {
  return guard({cursor, filter},
               [&]() -> int { return filter->expression.matches(subject_at(*cursor)); });
}
