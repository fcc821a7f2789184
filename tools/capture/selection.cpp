#include "capture/selection.hpp"

#include <fmt/core.h>

#include <utility>

#include "ibscope/text.hpp"

namespace ibscope::capture {
namespace {

class RowSelector final : public analysis::Listener {
 public:
  RowSelector(Selection& selection, const std::function<void(const analysis::Row&)>& visit,
              const std::function<void(const protocol::Subject&)>& see)
      : selection_(selection), visit_(visit), see_(see) {}

  void entry(const protocol::Subject& subject, const trace::Entry& entry) override {
    selection_.range.add(subject, entry);
    if (see_) see_(subject);
  }
  void row(const analysis::Row& row) override {
    if (selection_.range.holds(row.first.frame()) &&
        (!selection_.where || row.matches(*selection_.where)))
      visit_(row);
  }

 private:
  Selection& selection_;
  const std::function<void(const analysis::Row&)>& visit_;
  const std::function<void(const protocol::Subject&)>& see_;
};

}  // namespace

const protocol::Description* Source::description() {
  opened = open();
  return opened->description();
}

std::shared_ptr<trace::Reader> Source::open() {
  if (opened) return std::exchange(opened, nullptr);
  auto reader = std::make_shared<trace::Reader>(path);
  if (card) reader->choose_card(*card);
  return reader;
}

analysis::Outcome select_rows(Selection& selection,
                              const std::function<void(const analysis::Row&)>& visit,
                              const std::function<void(const protocol::Subject&)>& see) {
  const auto reader = selection.source.open();
  RowSelector selector(selection, visit, see);
  selection.source.options.levels = level_bit(selection.level);
  selection.source.options.follows_credits = false;
  analysis::Outcome outcome = analyse(*reader, selection.source.options, selector);
  if (outcome.damage.empty()) selection.range.check(reader->file().name());
  return outcome;
}

analysis::Assignments assignments_for(const Selection& selection, const trace::Reader& reader,
                                      Observer& observer) {
  analysis::Assignments assignments = selection.source.options.assignments;
  try {
    assignments.add_saved(reader.metadata().assignments);
  } catch (const InputError& error) {
    observer.notice(
        fmt::format("{}: its assignments are left out: {}", reader.file().name(), error.what()));
  }
  return assignments;
}

void keep_output(trace::OutputFile& file, analysis::Outcome& outcome) {
  if (outcome.damage.empty()) {
    file.commit();
  } else if (const std::string path = file.salvage(); path != "-") {
    outcome.damage += fmt::format("\n  what came before is in {}", printable(path));
  }
}

}  // namespace ibscope::capture
