#include "traces/listing.hpp"

#include <unistd.h>

#include "analysis/packet_text.hpp"
#include "ibscope/protocol/description.hpp"
#include "ibscope/trace/subjects.hpp"

namespace ibscope::cli {
namespace {

using analysis::Level;
using protocol::kind_bit;

std::string_view usual_csv_columns(Level level) {
  switch (level) {
    case Level::kPacket:
      return "frame.number,frame.time_relative,dir,frame.len,operation,src,dst,bth.psn,bytes,error,"
             "summary,frame.comment";
    case Level::kScsi:
      return "frame.number,frame.time_relative,dir,operation,src,dst,scsi.lun,scsi.lba,scsi.blocks,"
             "bytes,status,complete,latency_ns,frames";
    default:
      return "frame.number,frame.time_relative,dir,operation,src,dst,bytes,status,complete,latency_"
             "ns,retries,detail,decoded,frames";
  }
}

class Listing {
 public:
  Listing(Selection& selection, Style style, const LineTaker& take)
      : selection_(selection), style_(style), take_(take) {
    if (selection.detail && !is_for_people())
      throw InputError("--detail is for plain text, without --fields");
    if (selection.names && !is_for_people())
      throw InputError("--names is for plain text, without --fields");
    if (!selection.names && is_for_people()) selection.names = std::make_unique<fabric::LidNames>();
    if (style != Style::kCsv) return;
    if (selection.columns.empty()) {
      selection.columns = columns_named(usual_csv_columns(selection.level));
      const protocol::Description* const description = selection.source.description();
      if (!selection.source.opened->metadata().cards.empty())
        selection.columns.push_back(columns_named("card").front());
      for (const protocol::Field& field : fields_in(description)) {
        if (field.operand.bits != 0) selection.columns.push_back({&field, std::string(field.name)});
      }
    }
    for (const Column& column : selection.columns) line_.add(column.name, ',');
    line_.pop_back();
    end_line();
  }

  template <typename Thing>
  void write(const Thing& thing) {
    if (!selection_.columns.empty()) {
      append_columns(line_, thing, selection_.columns, style_);
    } else if (style_ == Style::kJson) {
      append_json(line_, thing);
    } else if constexpr (std::is_same_v<Thing, analysis::Row>) {
      append_summary(line_, thing, selection_.names.get());
    } else {
      append_summary(line_, thing);
    }
    if (selection_.detail) append_detail(line_, thing);
    end_line();
  }

  analysis::Outcome write_packets() {
    const protocol::Kinds kinds = shown_kinds();
    const auto opened = selection_.source.open();
    trace::Reader& reader = *opened;
    if (!selection_.columns.empty() && !selection_.reads(protocol::Source::kError))
      reader.skip_checks();
    // PacketFields copies each packet's layout, which a list of header fields can do without.
    const bool reads_rows = selection_.columns.empty() || selection_.reads_row_fields();
    const auto offer = [this](const protocol::Subject& subject) {
      if (!selection_.where || selection_.where->matches(subject)) write(subject);
    };
    const std::function<bool()>& goes_on = selection_.source.options.goes_on;
    std::optional<analysis::Assignments> assignments;
    NoticePrinter printer;
    try {
      trace::for_each_subject(
          reader,
          [&](const protocol::Subject& subject, const trace::Entry& entry) {
            if (goes_on && !goes_on()) return false;
            if (!assignments) assignments = assignments_for(selection_, reader, printer);
            if (selection_.names) selection_.names->learn(subject);
            if (!selection_.range.add(subject, entry)) return !selection_.range.is_past();
            if ((kinds & kind_bit(subject.record.kind)) == 0) return true;
            if (reads_rows) {
              offer(analysis::PacketFields(subject, *assignments, selection_.names.get()).subject);
            } else {
              offer(subject);
            }
            return true;
          },
          trace::Pace::kAhead);
    } catch (const trace::DamagedFile& error) {
      if (!assignments) throw;
      return {.damage = error.what()};
    }
    selection_.range.check(reader.file().name());
    return {};
  }

  [[nodiscard]] bool is_for_people() const {
    return style_ == Style::kTabs && selection_.columns.empty();
  }

 private:
  // Lines for programs are frames, unless more is asked for by name. People also see what is rare.
  [[nodiscard]] protocol::Kinds shown_kinds() const {
    const auto& where = selection_.where;
    if (selection_.all) return ~protocol::Kinds{0};
    if (where) return is_for_people() ? where->kinds : protocol::kPacketKinds | where->named_kinds;
    if (!is_for_people()) return protocol::kPacketKinds;
    return ~(protocol::kOrderedSetKinds | kind_bit(Kind::kLinkState));
  }

  void end_line() {
    take_(line_.add('\n').view());
    line_.clear();
  }

  Selection& selection_;
  Style style_;
  const LineTaker& take_;
  TextBuffer line_;
};

}  // namespace

analysis::Outcome write_listing(Selection& selection, Style style, trace::OutputFile& file) {
  const bool is_watched = isatty(STDOUT_FILENO) != 0;
  return write_listing(selection, style, [&file, is_watched](std::string_view line) {
    file.write(line);
    if (is_watched) file.pass_on_to_reader();
  });
}

analysis::Outcome write_listing(Selection& selection, Style style, const LineTaker& take) {
  Listing listing(selection, style, take);
  if (selection.level == Level::kPacket) return listing.write_packets();
  selection.source.options.keeps_headers =
      !listing.is_for_people() || selection.where || selection.detail;
  return select_rows(
      selection, [&listing](const analysis::Row& row) { listing.write(row); },
      [&selection](const protocol::Subject& subject) {
        if (selection.names) selection.names->learn(subject);
      });
}

void finish_output(trace::OutputFile& file, analysis::Outcome outcome) {
  capture::keep_output(file, outcome);
  conclude(outcome);
}

}  // namespace ibscope::cli
