#include <fmt/core.h>

#include "analysis/table.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "json.hpp"
#include "traces/describe.hpp"

namespace ibscope::cli {
namespace {

using protocol::Field;
using protocol::Format;
using protocol::Subject;

bool append_value(std::string& line, const Field& field, const Subject& subject, Style style) {
  if (style != Style::kJson) return append_field(line, field, subject);
  if (is_text(field.format)) {
    const auto text = text_of(field, subject);
    if (text) line += dump(*text);
    return text.has_value();
  }
  const bool is_number = field.format == Format::kInteger || field.format == Format::kFlag ||
                         field.format == Format::kSeconds;
  const std::size_t start = line.size();
  if (!is_number) line += '"';
  const bool is_present = append_field(line, field, subject);
  if (!is_number) line += '"';
  if (!is_present) line.resize(start);
  // A field that the packet has twice is a list.
  if (const std::size_t comma = field.again ? line.find(',', start) : std::string::npos;
      comma != std::string::npos) {
    line.replace(comma, 1, is_number ? "," : R"(",")");
    line.insert(start, "[") += ']';
  }
  return is_present;
}

// `value` appends that of a field, and says whether there is one.
template <typename Value>
void append_cells(std::string& line, std::span<const Column> columns, Style style, Value value) {
  if (style == Style::kJson) line += '{';
  for (const Column& column : columns) {
    if (style == Style::kJson) line.append("\"").append(column.name).append("\":");
    const std::size_t start = line.size();
    if (!value(*column.field) && style == Style::kJson) line += "null";
    if (style == Style::kCsv)
      line.replace(start, std::string::npos,
                   analysis::csv_cell(std::string_view(line).substr(start)));
    line += style == Style::kTabs ? '\t' : ',';
  }
  line.pop_back();
  if (style == Style::kJson) line += '}';
}

}  // namespace

std::vector<Column> columns_named(std::string_view names,
                                  const protocol::Description* description) {
  std::vector<Column> columns;
  for (const std::string_view name : split(names, ',')) {
    if (name.empty()) throw InputError("a field's name is empty");
    const Field* const field = protocol::find_field_or_row_field(name, description);
    if (field == nullptr) throw InputError(protocol::describe_unknown(name, description));
    columns.push_back(
        {field, field->name.starts_with("row.") ? lower_case(name) : std::string(field->name)});
  }
  return columns;
}

bool append_member(std::string& line, std::string_view name, const Field& field,
                   const Subject& subject) {
  const std::size_t start = line.size();
  line.append("\"").append(name).append("\":");
  const bool is_present = append_value(line, field, subject, Style::kJson);
  line += ',';
  if (!is_present) line.resize(start);
  return is_present;
}

void append_columns(std::string& line, const Subject& subject, std::span<const Column> columns,
                    Style style) {
  append_cells(line, columns, style,
               [&](const Field& field) { return append_value(line, field, subject, style); });
}

// An attribute's field has a value in each record of a table, and an answer's field in each
// frame of the answer. There they are lists.
void append_columns(std::string& line, const analysis::Row& row, std::span<const Column> columns,
                    Style style) {
  append_cells(line, columns, style, [&](const Field& field) {
    const bool is_list = style == Style::kJson && row.repeats(field) &&
                         (row.level == analysis::Level::kSa || !row.answers.empty());
    const bool takes_all = row.repeats(field) && (is_list || style != Style::kJson);
    bool has_any = false;
    if (is_list) line += '[';
    row.any_view([&](const Subject& view) {
      if (has_any) line += ',';
      const bool is_present = append_value(line, field, view, style);
      if (has_any && !is_present) line.pop_back();
      has_any |= is_present;
      return has_any && !takes_all;
    });
    if (is_list) line += ']';
    return has_any || is_list;
  });
}

}  // namespace ibscope::cli
