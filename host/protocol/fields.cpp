#include "ibscope/protocol/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "ibscope/protocol/description.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"

namespace ibscope::protocol {
namespace {

Field plain(std::string_view name, Format format, Source source, std::uint32_t bits) {
  return {name, format, {source, {}, 0, bits}};
}

void add_row_fields(std::vector<Field>& fields) {
  using enum RowField;
  const auto add = [&fields](Format format,
                             std::initializer_list<std::pair<std::string_view, RowField>> list) {
    for (const auto& [name, field] : list) {
      fields.push_back({name,
                        format,
                        {format == Format::kText ? Source::kRowText : Source::kRow,
                         {},
                         static_cast<std::uint32_t>(field),
                         format == Format::kFlag ? 1U : 64U}});
    }
  };
  add(Format::kText, {{"row.operation", kOperation},
                      {"row.status", kStatus},
                      {"row.src", kSrc},
                      {"row.dst", kDst},
                      {"row.frames", kFrames},
                      {"row.retry_frames", kRetryFrames},
                      {"row.detail", kDetail},
                      {"row.decoded", kDecoded},
                      {"row.summary", kSummary},
                      {"scsi.cdb", kScsiCdb},
                      {"scsi.data", kScsiData}});
  add(Format::kFlag, {{"row.complete", kComplete}});
  add(Format::kSeconds, {{"row.latency", kLatency}});
  add(Format::kInteger, {{"row.latency_ns", kLatency},
                         {"row.connection", kConnection},
                         {"row.packets", kPackets},
                         {"row.bytes", kBytes},
                         {"row.retries", kRetries},
                         {"row.naks", kNaks},
                         {"row.rnrs", kRnrs},
                         {"sa.records", kSaRecords},
                         {"srp.tag", kSrpTag},
                         {"scsi.lun", kScsiLun},
                         {"scsi.opcode", kScsiOpcode},
                         {"scsi.lba", kScsiLba},
                         {"scsi.blocks", kScsiBlocks},
                         {"scsi.status", kScsiStatus},
                         {"scsi.sense_key", kScsiSenseKey},
                         {"scsi.asc", kScsiAsc},
                         {"scsi.ascq", kScsiAscq},
                         {"scsi.residual", kScsiResidual}});
}

std::vector<Field> make_fields() {
  std::vector<Field> fields = {
      plain("frame.number", Format::kInteger, Source::kFrameNumber, 64),
      plain("frame.time_epoch", Format::kSeconds, Source::kTime, 64),
      plain("frame.time_relative", Format::kSeconds, Source::kRelativeTime, 64),
      plain("frame.time_delta", Format::kSeconds, Source::kDeltaTime, 64),
      plain("frame.len", Format::kInteger, Source::kLength, 32),
      plain("frame.cap_len", Format::kInteger, Source::kCapturedLength, 32),
      plain("frame.comment", Format::kComment, Source::kComment, 1),
      plain("time_ns", Format::kInteger, Source::kTime, 64),
      plain("dir", Format::kInteger, Source::kDir, 1),
      plain("card", Format::kInteger, Source::kCard, 8),
      plain("ext", Format::kInteger, Source::kExt, hw::kBreakoutInputs),
      plain("trigger", Format::kFlag, Source::kTrigger, 1),
      kind_flag("link", Kind::kLinkPacket),
      {"error", Format::kFlag, {Source::kError, {}, 0xFF, 1}},
  };
  for (const Kind kind :
       {Kind::kTs1, Kind::kTs2, Kind::kSkip, Kind::kLineError, Kind::kLinkState, Kind::kGap,
        Kind::kButton, Kind::kInput, Kind::kTriggerIn, Kind::kTimer, Kind::kOutput}) {
    fields.push_back(kind_flag(hw::name(kind), kind));
  }
  static std::array<std::string, hw::kErrorNames.size()> error_names;
  for (std::size_t i = 0; i < error_names.size(); ++i) {
    error_names[i] = fmt::format("error.{}", hw::kErrorNames[i]);
    fields.push_back({error_names[i], Format::kFlag, {Source::kError, {}, 1U << i, 1}});
  }
  for (const Header header : {Header::kFrame, Header::kPayload})
    fields.push_back(whole_header(info(header).name, header, 0));
  for (const FrontEnd* one : front_ends())
    fields.insert(fields.end(), one->fields.begin(), one->fields.end());
  add_row_fields(fields);
  return fields;
}

std::string canonical(std::string_view name) {
  constexpr std::string_view kPrefix = "infiniband";
  std::string lower = lower_case(name);
  if (lower.starts_with("infiniband.") || lower.starts_with("infiniband_link")) {
    lower.erase(0, kPrefix.size() + 1);
  }
  return lower;
}

}  // namespace

Field field_of(const HeaderField& field) {
  return {field.name,
          field.gid    ? Format::kGid
          : field.flag ? Format::kFlag
                       : Format::kInteger,
          {Source::kHeader, field.header, field.bit, field.bits},
          field.syndrome_opcode
              ? std::optional(Guard::of(kAethSyndromeOpcode, *field.syndrome_opcode))
              : std::nullopt,
          field.also_in};
}

Field flag_for(std::string_view name, const Guard& guard) {
  return {name, Format::kFlag, guard.operand, guard};
}

Field whole_header(std::string_view name, Header header, std::uint32_t bytes) {
  return {name, Format::kBytes, {Source::kHeader, header, 0, 8 * bytes}};
}

Field kind_flag(std::string_view name, Kind kind) {
  return {name, Format::kFlag, {Source::kKind, {}, static_cast<std::uint32_t>(kind), 1}};
}

std::span<const Field> all_fields() {
  static const std::vector<Field> kFields = make_fields();
  return kFields;
}

const ValueName* Field::value_named(std::string_view word) const {
  const auto found = std::ranges::find(values, lower_case(word), &ValueName::name);
  return found == values.end() ? nullptr : &*found;
}

const Field* find_field(std::string_view name, const Description* description) {
  if (const Field* const own = description != nullptr ? description->find(name) : nullptr)
    return own;
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Field*> by_name;
    for (const Field& field : all_fields()) by_name.emplace(field.name, &field);
    return by_name;
  }();
  const auto found = kByName.find(canonical(name));
  return found == kByName.end() ? nullptr : found->second;
}

const Field* find_field_or_row_field(std::string_view name, const Description* description) {
  const Field* const field = find_field(name, description);
  return field != nullptr ? field : find_field("row." + std::string(name));
}

const Field* field_at(const Operand& operand, const Description* description) {
  if (operand.source != Source::kHeader && operand.source != Source::kLength) return nullptr;
  for (const std::span<const Field> fields : {all_fields(), fields_in(description)}) {
    const auto found = std::ranges::find_if(fields, [&operand](const Field& field) {
      return field.operand == operand && field.format == Format::kInteger && field.places.empty();
    });
    if (found != fields.end()) return &*found;
  }
  return nullptr;
}

std::optional<NamedValue> find_opcode(std::string_view name) {
  const std::string wanted = canonical(name);
  for (const FrontEnd* one : front_ends()) {
    const auto found = std::ranges::find(one->opcodes, wanted, &Opcode::name);
    if (found != one->opcodes.end()) return NamedValue{find_field(one->opcode_field), found->code};
  }
  return std::nullopt;
}

std::string describe_unknown(std::string_view name, const Description* description,
                             std::span<const std::string_view> others) {
  std::vector<std::string_view> known(others.begin(), others.end());
  for (const Field& field : fields_in(description)) known.push_back(field.name);
  for (const Field& field : all_fields()) known.push_back(field.name);
  for (const FrontEnd* one : front_ends()) {
    for (const Opcode& opcode : one->opcodes) known.push_back(opcode.name);
  }
  return fmt::format("unknown name {}{}", in_quotes(name), suggestion(canonical(name), known));
}

}  // namespace ibscope::protocol
