#include "analysis/table.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "traces/describe.hpp"
#include "traces/members.hpp"

namespace ibscope::cli {
namespace {

using protocol::Field;
using protocol::Subject;

bool append_value(TextBuffer& line, const Field& field, const Subject& subject, Style style) {
  return style == Style::kJson ? append_json_value(line, field, subject)
                               : append_field(line, field, subject);
}

// `value` appends that of a field, and says whether there is one.
template <typename Value>
void append_cells(TextBuffer& line, std::span<const Column> columns, Style style, Value value) {
  if (style == Style::kJson) line.add('{');
  for (const Column& column : columns) {
    if (style == Style::kJson) line.add('"', column.name, "\":");
    const std::size_t start = line.size();
    if (!value(*column.field) && style == Style::kJson) line.add("null");
    if (style == Style::kCsv) {
      const std::string cell = analysis::csv_cell(line.view().substr(start));
      line.truncate(start);
      line.add(cell);
    }
    line.add(style == Style::kTabs ? '\t' : ',');
  }
  line.pop_back();
  if (style == Style::kJson) line.add('}');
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

void append_columns(TextBuffer& line, const Subject& subject, std::span<const Column> columns,
                    Style style) {
  append_cells(line, columns, style,
               [&](const Field& field) { return append_value(line, field, subject, style); });
}

// An attribute's field has a value in each record of a table, and an answer's field in each
// frame of the answer. There they are lists.
void append_columns(TextBuffer& line, const analysis::Row& row, std::span<const Column> columns,
                    Style style) {
  append_cells(line, columns, style, [&](const Field& field) {
    const bool is_list = style == Style::kJson && row.repeats(field) &&
                         (row.level == analysis::Level::kSa || !row.answers.empty());
    const bool takes_all = row.repeats(field) && (is_list || style != Style::kJson);
    bool has_any = false;
    if (is_list) line.add('[');
    row.any_view([&](const Subject& view) {
      if (has_any) line.add(',');
      const bool is_present = append_value(line, field, view, style);
      if (has_any && !is_present) line.pop_back();
      has_any |= is_present;
      return has_any && !takes_all;
    });
    if (is_list) line.add(']');
    return has_any || is_list;
  });
}

}  // namespace ibscope::cli
