#pragma once

#include <optional>
#include <string>
#include <vector>

#include "traces/describe.hpp"
#include "traces/source.hpp"

namespace ibscope::cli {

// Which packets or rows of a trace `decode` and `export` take, and which of their fields.
struct Selection : capture::Selection {
  // Opens the trace, and parses `where_text` and `column_lists` with its fields. Throws InputError
  // for a field that the level lacks.
  void settle();
  [[nodiscard]] bool reads(protocol::Source wanted) const;
  [[nodiscard]] bool reads_row_fields() const;

  std::optional<std::string> where_text;
  std::vector<std::string> column_lists;
  std::vector<Column> columns;
  std::unique_ptr<fabric::LidNames> names;  // For lines that people read
  bool all = false;
  bool detail = false;
};

// Throws InputError if the condition has a field that no single packet has.
void refuse_row_fields(const trigger::Node& node);

void add_selection_flags(Command& command, Selection& selection);

}  // namespace ibscope::cli
