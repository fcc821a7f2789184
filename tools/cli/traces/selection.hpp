#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "traces/describe.hpp"
#include "traces/source.hpp"

namespace ibscope::cli {

// Which packets or rows of a trace `decode` and `export` take, and which of their fields.
struct Selection {
  // Parses `where_text`. Throws InputError for a field that the level lacks.
  void settle();
  [[nodiscard]] bool reads(protocol::Source wanted) const;
  [[nodiscard]] bool reads_row_fields() const;

  Source source;
  analysis::Level level = analysis::Level::kPacket;
  analysis::Range range;
  std::optional<std::string> where_text;
  std::optional<trigger::Expression> where;
  std::vector<Column> columns;
  std::unique_ptr<fabric::LidNames> names;  // For lines that people read
  bool all = false;
  bool detail = false;
};

// Throws InputError if the condition has a field that no single packet has.
void refuse_row_fields(const trigger::Node& node);

void add_selection_flags(Command& command, Selection& selection);

// Gives the rows that are selected, at a level above packets.
analysis::Outcome select_rows(Selection& selection,
                              const std::function<void(const analysis::Row&)>& visit);

// Those of the command line, and of the trace as far as they can be read.
analysis::Assignments assignments_for(const Selection& selection, const trace::Reader& reader);

}  // namespace ibscope::cli
