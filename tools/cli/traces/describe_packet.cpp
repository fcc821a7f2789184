#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <iterator>

#include "analysis/front_end.hpp"
#include "analysis/packet_text.hpp"
#include "ibscope/protocol/attributes.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"
#include "json.hpp"
#include "traces/describe.hpp"
#include "traces/members.hpp"

namespace ibscope::cli {
namespace {

using protocol::Field;
using protocol::Subject;

template <typename... Arguments>
void append(TextBuffer& line, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  line.add(fmt::format(format, std::forward<Arguments>(arguments)...));
}

void append_bytes(TextBuffer& line, Bytes bytes) {
  constexpr std::size_t kPerLine = 16;
  for (std::size_t at = 0; at < bytes.size(); at += kPerLine) {
    const Bytes part = bytes.subspan(at, std::min(kPerLine, bytes.size() - at));
    append(line, "\n    {:04x}  {:<48} ", at, fmt::format("{:02x}", fmt::join(part, " ")));
    for (const std::uint8_t byte : part)
      line.add(byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.');
  }
}

// Four in a line, so that on a 4X link each column is a lane. The start delimiter takes lane 0.
void append_codes(TextBuffer& line, const Record& record) {
  for (std::size_t i = 0; i < std::min(record.codes.size(), record.bytes.size()); ++i) {
    const auto raw = hw::RawCode::unpack(record.codes[i]);
    if (i == 0) append(line, "\n    {:<24}", "start");
    if ((i + 1) % 4 == 0) line.add("\n    ");
    for (int bit = 0; bit < 10; ++bit) line.add((raw.code >> bit & 1) != 0 ? '1' : '0');
    const std::string name =
        raw.code_error ? "bad" : fmt::format("D{}.{}", record.bytes[i] & 31, record.bytes[i] >> 5);
    append(line, " {:<5} {:+}{:<5}", name, 2 * std::popcount(unsigned{raw.code}) - 10,
           raw.disparity_error ? " ~" : "");
  }
}

void append_event_detail(TextBuffer& line, const Record& record) {
  if (record.kind == Kind::kLinkState)
    line.add("  ", protocol::front_end(record.protocol).describe_link(record.link_state));
  if (record.kind == Kind::kGap && record.gap.packets == 0 && record.gap.others == 0) {
    line.add("  an unknown number of packets not recorded");
  } else if (record.kind == Kind::kGap) {
    append(line, "  {} packets and {} other events lost", record.gap.packets, record.gap.others);
  }
  if (record.kind == Kind::kEnd) line.add(" of segment");
  if (record.kind == Kind::kOutput) {
    append(line, "  levels {:#06b}  pulses {:#06b}", record.output.levels, record.output.pulses);
  }
  if (record.kind == Kind::kInput || record.ext != 0) append(line, "  ext {:#04x}", record.ext);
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
  TextBuffer line;
  append_event_detail(line, record);
  return line.str();
}

void append_place(TextBuffer& line, std::uint64_t frame, std::int64_t time_ns,
                  const Record& record) {
  line.pad_for(frame, 7);
  frame != 0 ? line.add(frame, ' ') : line.add("- ");
  const bool is_early = time_ns < 0;
  const Seconds time{is_early ? 0 - static_cast<std::uint64_t>(time_ns) : time_ns};
  line.pad_for(time.ns / 1'000'000'000, is_early ? 4 : 5);
  is_early ? line.add('-', time) : line.add(time);
  if (record.is_of_several) line.add("  card ", record.card);
  line.add("  ", record.has_direction() ? static_cast<char>('0' + record.dir) : '-', "  ");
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

void append_summary(TextBuffer& line, const Subject& subject) {
  const Record& record = subject.record;
  append_place(line, subject.frame,
               static_cast<std::int64_t>(record.time_ns - subject.first_frame_ns), record);
  if (record.is_packet()) {
    line.pad_for(record.original_length, 5).add(record.original_length, " B");
  } else {
    line.add("       ");
  }
  line.add("  ");
  if (const auto summary = subject.row->text(protocol::RowField::kSummary)) line.add(*summary);
  append_event_detail(line, record);
  if (record.bytes.size() < record.original_length) line.add("  kept ", record.bytes.size(), " B");
  if (record.errors != 0) append(line, "  ERROR {}", fmt::join(analysis::error_names(record), " "));
  if (!subject.comment.empty()) append(line, "  [{}]", printable(subject.comment));
  if (record.trigger && !record.is_packet()) line.add("  [trigger]");
}

void append_json(TextBuffer& line, const Subject& subject) {
  static const Members kUsual = [] {
    Members members;
    for (const Field* field : usual_fields()) members.add(field->name, *field);
    return members;
  }();
  const Record& record = subject.record;
  line.add(R"({"kind":")", record.carrier == Carrier::kOther ? "other" : name(record.kind), "\",");
  if (record.is_packet()) line.add(R"("name":")", analysis::packet_name(subject), "\",");
  if (record.is_of_several) line.add(R"("card":)", record.card, ',');
  kUsual.append(line, subject);
  for (const Field* field : analysis::described_fields(subject))
    append_member(line, field->name, *field, subject);
  append_attribute_members(line, subject);
  if (const auto decoded = subject.row->text(protocol::RowField::kDecoded)) {
    append_json_string(line.add(R"("decoded":)"), *decoded);
    line.add(',');
  }
  if (record.kind == Kind::kLinkState)
    append(line, R"("link_state":"{}",)",
           protocol::front_end(record.protocol).describe_link(record.link_state));
  if (record.kind == Kind::kGap) {
    append(line, R"("lost":{},"lost_others":{},)", record.gap.packets, record.gap.others);
  }
  if (record.kind == Kind::kOutput) {
    append(line, R"("levels":{},"pulses":{},)", record.output.levels, record.output.pulses);
  }
  line.add(R"("trigger":)", record.trigger ? "true" : "false", R"(,"errors":)");
  record.errors == 0 ? line.add("[]}") : line.add(dump(Json(analysis::error_names(record))), '}');
}

void append_detail(TextBuffer& line, const Subject& subject) {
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
