#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <iterator>

#include "analysis/front_end.hpp"
#include "analysis/packet_text.hpp"
#include "ibscope/protocol/attributes.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"
#include "traces/describe.hpp"

namespace ibscope::cli {
namespace {

using protocol::Field;
using protocol::Subject;

template <typename... Arguments>
void append(std::string& line, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  fmt::format_to(std::back_inserter(line), format, std::forward<Arguments>(arguments)...);
}

void append_bytes(std::string& line, Bytes bytes) {
  constexpr std::size_t kPerLine = 16;
  for (std::size_t at = 0; at < bytes.size(); at += kPerLine) {
    const Bytes part = bytes.subspan(at, std::min(kPerLine, bytes.size() - at));
    append(line, "\n    {:04x}  {:<48} ", at, fmt::format("{:02x}", fmt::join(part, " ")));
    for (const std::uint8_t byte : part)
      line += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
  }
}

// Four in a line, so that on a 4X link each column is a lane. The start delimiter takes lane 0.
void append_codes(std::string& line, const Record& record) {
  for (std::size_t i = 0; i < std::min(record.codes.size(), record.bytes.size()); ++i) {
    const auto raw = hw::RawCode::unpack(record.codes[i]);
    if (i == 0) append(line, "\n    {:<24}", "start");
    if ((i + 1) % 4 == 0) line += "\n    ";
    for (int bit = 0; bit < 10; ++bit) line += (raw.code >> bit & 1) != 0 ? '1' : '0';
    const std::string name =
        raw.code_error ? "bad" : fmt::format("D{}.{}", record.bytes[i] & 31, record.bytes[i] >> 5);
    append(line, " {:<5} {:+}{:<5}", name, 2 * std::popcount(unsigned{raw.code}) - 10,
           raw.disparity_error ? " ~" : "");
  }
}

}  // namespace

const std::vector<const Field*>& usual_fields() {
  static const std::vector<const Field*> kFields = [] {
    std::vector<const Field*> fields;
    for (const char* name : {"frame.number", "time_ns", "dir", "ext", "frame.len", "frame.comment"})
      fields.push_back(protocol::find_field(name));
    // A network's headers come before those of the transport that it carries.
    std::vector links(protocol::front_ends().begin(), protocol::front_ends().end());
    std::stable_partition(links.begin(), links.end(), [](const protocol::FrontEnd* one) {
      return !one->public_link_types.empty();
    });
    for (const protocol::FrontEnd* one : links) {
      for (const std::string_view name : analysis::front_end(one->protocol).packet_fields())
        fields.push_back(protocol::find_field(name));
    }
    for (const char* name : {"payload", "invariant.crc", "variant.crc", "codes"})
      fields.push_back(protocol::find_field(name));
    return fields;
  }();
  return kFields;
}

std::string event_detail(const Record& record) {
  std::string line;
  if (record.kind == Kind::kLinkState)
    append(line, "  {}", protocol::front_end(record.protocol).describe_link(record.link_state));
  if (record.kind == Kind::kGap && record.gap.packets == 0 && record.gap.others == 0) {
    line += "  an unknown number of packets not recorded";
  } else if (record.kind == Kind::kGap) {
    append(line, "  {} packets and {} other events lost", record.gap.packets, record.gap.others);
  }
  if (record.kind == Kind::kEnd) line += " of segment";
  if (record.kind == Kind::kOutput) {
    append(line, "  levels {:#06b}  pulses {:#06b}", record.output.levels, record.output.pulses);
  }
  if (record.kind == Kind::kInput || record.ext != 0) append(line, "  ext {:#04x}", record.ext);
  return line;
}

void append_place(std::string& line, std::uint64_t frame, std::int64_t time_ns,
                  const Record& record) {
  append(line, "{:>7} {:>15}  ", frame != 0 ? fmt::to_string(frame) : "-", format_seconds(time_ns));
  if (record.is_of_several) append(line, "card {}  ", record.card);
  (line += record.has_direction() ? static_cast<char>('0' + record.dir) : '-') += "  ";
}

std::vector<const Field*> attribute_fields(const Subject& subject) {
  std::vector<const Field*> fields;
  if (!subject.layout.has(protocol::Header::kMad)) return fields;
  for (const protocol::FieldGroup& group : protocol::attribute_groups()) {
    if (std::ranges::none_of(group.places,
                             [&subject](const auto& place) { return place.holds(subject); }))
      continue;
    for (const Field& field : group.fields) {
      if (!field.is_alias) fields.push_back(&field);
    }
  }
  return fields;
}

void append_summary(std::string& line, const Subject& subject) {
  const Record& record = subject.record;
  append_place(line, subject.frame,
               static_cast<std::int64_t>(record.time_ns - subject.first_frame_ns), record);
  append(line, "{:>7}  {}", record.is_packet() ? fmt::format("{} B", record.original_length) : "",
         subject.row->text(protocol::RowField::kSummary).value_or(""));
  line += event_detail(record);
  if (record.bytes.size() < record.original_length)
    append(line, "  kept {} B", record.bytes.size());
  if (record.errors != 0) append(line, "  ERROR {}", fmt::join(analysis::error_names(record), " "));
  if (!subject.comment.empty()) append(line, "  [{}]", printable(subject.comment));
  if (record.trigger && !record.is_packet()) line += "  [trigger]";
}

void append_json(std::string& line, const Subject& subject) {
  const Record& record = subject.record;
  append(line, R"({{"kind":"{}",)",
         record.carrier == Carrier::kOther ? "other" : name(record.kind));
  if (record.is_packet()) append(line, R"("name":"{}",)", analysis::packet_name(subject));
  if (record.is_of_several) append(line, R"("card":{},)", record.card);
  for (const Field* field : usual_fields()) append_member(line, field->name, *field, subject);
  for (const Field* field : analysis::described_fields(subject))
    append_member(line, field->name, *field, subject);
  for (const Field* field : attribute_fields(subject))
    append_member(line, field->name, *field, subject);
  if (const auto decoded = subject.row->text(protocol::RowField::kDecoded))
    append(line, R"("decoded":{},)", dump(*decoded));
  if (record.kind == Kind::kLinkState)
    append(line, R"("link_state":"{}",)",
           protocol::front_end(record.protocol).describe_link(record.link_state));
  if (record.kind == Kind::kGap) {
    append(line, R"("lost":{},"lost_others":{},)", record.gap.packets, record.gap.others);
  }
  if (record.kind == Kind::kOutput) {
    append(line, R"("levels":{},"pulses":{},)", record.output.levels, record.output.pulses);
  }
  append(line, R"("trigger":{},"errors":{}}})", record.trigger,
         record.errors == 0 ? "[]" : dump(Json(analysis::error_names(record))));
}

void append_detail(std::string& line, const Subject& subject) {
  if (!subject.record.is_packet()) return;
  std::vector<const Field*> fields = usual_fields();
  std::ranges::copy(analysis::described_fields(subject), std::back_inserter(fields));
  std::ranges::copy(attribute_fields(subject), std::back_inserter(fields));
  for (const Field* field : fields) {
    std::string value;
    if (field->name != "payload" && field->name != "codes" && append_field(value, *field, subject))
      append(line, "\n    {:<36} {}", field->name, value);
  }
  append_bytes(line, subject.record.bytes);
  append_codes(line, subject.record);
}

}  // namespace ibscope::cli
