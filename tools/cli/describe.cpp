#include "describe.hpp"

#include <fmt/format.h>

#include <iterator>
#include <vector>

#include "ibscope/units.hpp"
#include "json.hpp"
#include "link_flags.hpp"

namespace ibscope::cli {
namespace {

using protocol::Field;
using protocol::Format;
using protocol::Source;
using protocol::Subject;

template <typename... Arguments>
void append(std::string& line, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  fmt::format_to(std::back_inserter(line), format, std::forward<Arguments>(arguments)...);
}

std::optional<std::uint64_t> value_of(const protocol::HeaderField& field, const Subject& subject) {
  const auto value =
      protocol::read({Source::kHeader, field.header, field.bit, field.bits}, subject);
  return value ? std::optional(static_cast<std::uint64_t>(*value)) : std::nullopt;
}

void append_labelled(std::string& line, const Subject& subject, const protocol::HeaderField& field,
                     fmt::format_string<std::uint64_t> format) {
  if (const auto value = value_of(field, subject)) append(line, format, std::uint64_t{*value});
}

std::string_view packet_name(const Subject& subject) {
  if (subject.record.kind == Kind::kLinkPacket) return "link";
  if (!subject.layout.has(protocol::Header::kBth)) return "raw";
  const auto opcode = value_of(protocol::kBthOpcode, subject);
  if (!opcode) return "short";
  return protocol::kOpcodes[*opcode].name.empty() ? "unknown opcode"
                                                  : protocol::kOpcodes[*opcode].name;
}

void append_packet(std::string& line, const Subject& subject) {
  using namespace protocol;
  append(line, "{:>5} B  {}", subject.record.original_length, packet_name(subject));
  append_labelled(line, subject, kLrhSlid, "  lid {}");
  append_labelled(line, subject, kLrhDlid, ">{}");
  append_labelled(line, subject, kBthDestqp, "  qp {:#x}");
  append_labelled(line, subject, kBthPsn, "  psn {}");
  append_labelled(line, subject, kRethVa, "  va {:#x}");
  append_labelled(line, subject, kRethDmalen, "  length {}");
  append_labelled(line, subject, kAtomicethVa, "  va {:#x}");
  if (const auto opcode = value_of(kAethSyndromeOpcode, subject)) {
    append(line, "  {}", std::array{"ack", "rnr", "reserved", "nak"}[*opcode]);
    if (*opcode != 0) append_labelled(line, subject, kAethSyndromeErrorCode, " {}");
  }
  append_labelled(line, subject, kMadMgmtclass, "  mad class {:#04x}");
  append_labelled(line, subject, kMadMethod, " method {:#04x}");
  append_labelled(line, subject, kMadAttributeid, " attribute {:#06x}");
  append_labelled(line, subject, kLinkVl, "  vl {}");
  append_labelled(line, subject, kLinkFctbs, "  sent {}");
  append_labelled(line, subject, kLinkFccl, "  limit {}");
}

std::vector<std::string_view> error_names(const Record& record) {
  std::vector<std::string_view> names;
  for (std::size_t bit = 0; bit < hw::kErrorNames.size(); ++bit) {
    if ((record.errors >> bit & 1) != 0) names.push_back(hw::kErrorNames[bit]);
  }
  return names;
}

// Appends `"name":value,`. Gives false, and appends nothing, if the subject lacks the field.
bool append_member(std::string& line, const Field& field, const Subject& subject) {
  const std::size_t start = line.size();
  append(line, "\"{}\":", field.name);
  bool present = !subject.comment.empty();
  if (field.format == Format::kComment) {
    line += dump(Json(subject.comment));
  } else {
    const bool text = field.format == Format::kGid || field.format == Format::kBytes ||
                      field.format == Format::kCodes;
    if (text) line += '"';
    present = protocol::append_field(line, field, subject);
    if (text) line += '"';
  }
  line += ',';
  if (!present) line.resize(start);
  return present;
}

std::vector<const Field*> default_members() {
  std::vector<const Field*> fields;
  for (const char* name : {"frame.number", "time_ns", "dir", "ext", "frame.len", "frame.comment"}) {
    fields.push_back(protocol::find_field(name));
  }
  for (const protocol::HeaderField& field : protocol::kHeaderFields) {
    fields.push_back(protocol::find_field(field.name));
  }
  for (const char* name : {"immdt", "ieth", "payload", "invariant.crc", "variant.crc", "codes"}) {
    fields.push_back(protocol::find_field(name));
  }
  return fields;
}

}  // namespace

void append_summary(std::string& line, const Subject& subject) {
  const Record& record = subject.record;
  const auto time_ns = static_cast<std::int64_t>(record.time_ns - subject.first_frame_ns);
  append(line, "{:>7} {:>15}  {}  ", subject.frame != 0 ? fmt::to_string(subject.frame) : "-",
         format_seconds(time_ns),
         record.has_direction() ? static_cast<char>('0' + record.dir) : '-');
  if (record.is_packet()) {
    append_packet(line, subject);
  } else {
    append(line, "         {}", name(record.kind));
  }
  if (record.kind == Kind::kLinkState) append(line, "  {}", describe(record.link_state));
  if (record.kind == Kind::kGap) {
    append(line, "  {} packets and {} other events lost", record.gap.packets, record.gap.others);
  }
  if (record.kind == Kind::kEnd) line += " of segment";
  if (record.kind == Kind::kOutput) {
    append(line, "  levels {:#06b}  pulses {:#06b}", record.output.levels, record.output.pulses);
  }
  if (record.kind == Kind::kInput || record.ext != 0) append(line, "  ext {:#04x}", record.ext);
  if (record.bytes.size() < record.original_length)
    append(line, "  kept {} B", record.bytes.size());
  if (record.errors != 0) append(line, "  ERROR {}", fmt::join(error_names(record), " "));
  if (!subject.comment.empty()) append(line, "  [{}]", printable(subject.comment));
  if (record.trigger && !record.is_packet()) line += "  [trigger]";
}

void append_json(std::string& line, const Subject& subject) {
  static const std::vector<const Field*> kMembers = default_members();
  const Record& record = subject.record;
  append(line, R"({{"kind":"{}",)", name(record.kind));
  if (record.is_packet()) append(line, R"("name":"{}",)", packet_name(subject));
  for (const Field* field : kMembers) append_member(line, *field, subject);
  if (record.kind == Kind::kLinkState)
    append(line, R"("link_state":"{}",)", describe(record.link_state));
  if (record.kind == Kind::kGap) {
    append(line, R"("lost":{},"lost_others":{},)", record.gap.packets, record.gap.others);
  }
  if (record.kind == Kind::kOutput) {
    append(line, R"("levels":{},"pulses":{},)", record.output.levels, record.output.pulses);
  }
  append(line, R"("trigger":{},"errors":{}}})", record.trigger,
         record.errors == 0 ? "[]" : dump(Json(error_names(record))));
}

void append_json(std::string& line, const Subject& subject, std::span<const Field* const> fields) {
  line += '{';
  for (const Field* field : fields) {
    if (!append_member(line, *field, subject)) append(line, "\"{}\":null,", field->name);
  }
  line.back() = '}';
}

void append_columns(std::string& line, const Subject& subject,
                    std::span<const Field* const> fields) {
  for (const Field* field : fields) {
    protocol::append_field(line, *field, subject);
    line += '\t';
  }
  line.pop_back();
}

}  // namespace ibscope::cli
