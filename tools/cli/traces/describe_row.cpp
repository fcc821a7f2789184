#include <fmt/format.h>

#include "analysis/front_end.hpp"
#include "analysis/management/mad_text.hpp"
#include "analysis/packet_text.hpp"
#include "ibscope/protocol/attributes.hpp"
#include "ibscope/text.hpp"
#include "json.hpp"
#include "traces/describe.hpp"
#include "traces/members.hpp"

namespace ibscope::cli {
namespace {

using analysis::Level;
using analysis::Row;
using protocol::Field;
using protocol::Subject;

constexpr std::size_t kRunsInALine = 6;

void close_with(TextBuffer& line, char bracket) {
  if (line.back() == ',') line.pop_back();
  line.add(bracket);
}

bool has_attributes(const Row& row) { return !row.mads.empty() && row.sa_records != 0; }

}  // namespace

void append_summary(TextBuffer& line, const Row& row, const fabric::LidNames* names) {
  append_place(line, row.first.frame(), row.first.relative_ns(), row.first.record());
  const std::size_t start = line.size();
  row.append_summary(line, names);
  if (const std::string_view summary = line.view().substr(start); !is_printable_ascii(summary)) {
    const std::string safe = printable(summary);
    line.truncate(start);
    line.add(safe);
  }
  row.frames.append_to(line.add("  ["), kRunsInALine);
  line.add(']');
  if (row.level != Level::kSa || !row.bytes || !has_attributes(row)) return;
  row.any_view([&line](const Subject& record) {
    const std::string highlights = analysis::mad_highlights(record);
    line.add(fmt::format(
        "\n{:30}{}", "",
        highlights.empty()
            ? to_hex(record.layout.from(protocol::Header::kMad).subspan(protocol::mad::kSaDataAt))
            : printable(highlights)));
    return false;
  });
}

void append_json(TextBuffer& line, const Row& row) {
  static const std::vector<Column> kColumns = [] {
    std::string names =
        "frame.number,time_ns,dir,operation,status,src,dst,connection,packets,bytes,latency_ns,"
        "retries,naks,rnrs,detail,decoded";
    for (const analysis::FrontEnd* one : analysis::front_ends()) {
      for (const std::string_view name : one->row_fields()) names.append(",").append(name);
    }
    return columns_named(names);
  }();
  static const Members kMembers = [] {
    Members members;
    for (const Column& column : kColumns) members.add(column.name, *column.field);
    return members;
  }();
  line.add(fmt::format(R"({{"level":"{}",)", name_in(analysis::kLevelNames, row.level)));
  if (row.first.record().is_of_several) line.add(fmt::format(R"("card":{},)", row.first.card()));
  row.any_view([&line](const Subject& view) {
    kMembers.append(line, view);
    return true;
  });
  row.first.show([&line](const Subject& request) {
    for (const Field* field : analysis::described_fields(request))
      append_member(line, field->name, *field, request);
    return true;
  });
  line.add(fmt::format(R"("complete":{},"frames":[{}],"retry_list":[)", row.complete,
                       fmt::join(row.frames.numbers(), ",")));
  for (const analysis::Retry& retry : row.retries) {
    line.add(dump({{"frame", retry.frame},
                   {"cause", name_in(analysis::Retry::kCauseNames, retry.cause)},
                   {"cause_frame", retry.cause_frame != 0 ? Json(retry.cause_frame) : Json()}}) +
             ',');
  }
  close_with(line, ']');
  if (row.level == Level::kMad || row.level == Level::kSa) {
    line.add(row.level == Level::kSa ? R"(,"records":[)" : R"(,"attributes":[)");
    row.any_view([&](const Subject& view) {
      if (!has_attributes(row)) return true;
      line.add('{');
      append_attribute_members(line, view);
      static const Field& kRaw = *protocol::find_field("mad.data");
      append_member(line, kRaw.name, kRaw, view);
      close_with(line, '}');
      line.add(',');
      return false;
    });
    close_with(line, ']');
  }
  line.add('}');
}

void append_detail(TextBuffer& line, const Row& row) {
  line.add(fmt::format("\n    {:<36} {}", "frames", row.frames.text()));
  bool is_first_view = true;
  row.any_view([&](const Subject& view) {
    std::vector<const Field*> fields = attribute_fields(view);
    for (const Field* field : analysis::described_fields(view)) {
      if (is_first_view || row.repeats(*field)) fields.push_back(field);
    }
    is_first_view = false;
    for (const Field& field : row.scsi ? protocol::all_fields() : std::span<const Field>()) {
      if (field.name.starts_with("scsi.")) fields.push_back(&field);
    }
    for (const Field* field : fields) {
      if (std::string value; append_field(value, *field, view))
        line.add(fmt::format("\n    {:<36} {}", field->name, value));
    }
    return false;
  });
}

}  // namespace ibscope::cli
