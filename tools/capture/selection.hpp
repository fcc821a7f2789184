#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "analysis/analysis.hpp"
#include "analysis/range.hpp"
#include "capture/observer.hpp"
#include "ibscope/trace/output_file.hpp"
#include "ibscope/trigger/expression.hpp"

namespace ibscope::capture {

// A trace, and how to analyse it.
struct Source {
  // That of the trace, for the parsers of fields and filters. Null if it has none.
  const protocol::Description* description();
  // At the trace's start. A pipe can be opened only once, so this reuses what description() opened.
  std::shared_ptr<trace::Reader> open();

  std::string path;
  std::optional<std::uint64_t> card;  // Of a trace with several; by default, all
  analysis::Options options;
  std::shared_ptr<trace::Reader> opened;
};

// Which packets or rows of a trace to take. The range is found while the trace is read, so a
// selection serves once.
struct Selection {
  Source source;
  analysis::Level level = analysis::Level::kPacket;
  analysis::Range range;
  std::optional<trigger::Expression> where;
};

// Gives the rows that are selected, at a level above packets. `see`, if there is one, gets every
// record of the trace.
analysis::Outcome select_rows(Selection& selection,
                              const std::function<void(const analysis::Row&)>& visit,
                              const std::function<void(const protocol::Subject&)>& see = {});

// Those of the selection, and of the trace as far as they can be read.
analysis::Assignments assignments_for(const Selection& selection, const trace::Reader& reader,
                                      Observer& observer);

// Puts a file that was made from a trace in its place. If the trace was damaged, it keeps what
// there is without replacing a file, and adds to the outcome's `damage` where that is.
void keep_output(trace::OutputFile& file, analysis::Outcome& outcome);

}  // namespace ibscope::capture
