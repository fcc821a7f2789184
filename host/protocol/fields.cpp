#include "ibscope/protocol/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "ibscope/protocol/attributes.hpp"
#include "ibscope/protocol/upli.hpp"
#include "ibscope/text.hpp"

namespace ibscope::protocol {
namespace {

Field kind_flag(std::string_view name, Kind kind) {
  return {name, Format::kFlag, {Source::kKind, {}, static_cast<std::uint32_t>(kind), 1}};
}

Field syndrome_flag(std::string_view name, std::uint8_t opcode) {
  return {name, Format::kFlag, kSyndromeOpcode, opcode};
}

Field plain(std::string_view name, Format format, Source source, std::uint32_t bits) {
  return {name, format, {source, {}, 0, bits}};
}

void add_upli_fields(std::vector<Field>& fields) {
  fields.push_back(
      {"upli", Format::kBytes, {Source::kHeader, Header::kUpli, 0, 8 * upli::kFrameBytes}});
  for (const HeaderField& field : upli::kFields) {
    fields.push_back(
        {field.name, Format::kInteger, {Source::kHeader, field.header, field.bit, field.bits}});
  }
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
      plain("ext", Format::kInteger, Source::kExt, hw::kBreakoutInputs),
      plain("trigger", Format::kFlag, Source::kTrigger, 1),
      plain("codes", Format::kCodes, Source::kCapturedLength, 32),
      plain("invariant.crc", Format::kInteger, Source::kInvariantCrc, 8 * kIcrcBytes),
      plain("variant.crc", Format::kInteger, Source::kVariantCrc, 8 * kVcrcBytes),
      {"ip.src", Format::kIpv4, {Source::kAddress, {}, 0, 32}},
      {"ip.dst", Format::kIpv4, {Source::kAddress, {}, 1, 32}},
      {"ipv6.src", Format::kGid, {Source::kAddress, {}, 0, 128}},
      {"ipv6.dst", Format::kGid, {Source::kAddress, {}, 1, 128}},
      syndrome_flag("ack", 0),
      syndrome_flag("rnr", 1),
      syndrome_flag("nak", 3),
      kind_flag("infiniband", Kind::kDataPacket),
      kind_flag("link", Kind::kLinkPacket),
      {"error", Format::kFlag, {Source::kError, {}, 0xFF, 1}},
      {"mad.data", Format::kBytes, {Source::kHeader, Header::kMad, 8 * info(Header::kMad).bytes}},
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
  for (std::size_t i = 0; i < static_cast<std::size_t>(Header::kUpli); ++i) {
    const auto header = static_cast<Header>(i);
    if (header == Header::kLink) continue;
    fields.push_back(
        {kHeaders[i].name, Format::kBytes, {Source::kHeader, header, 0, 8 * kHeaders[i].bytes}});
  }
  for (const HeaderField& field : kHeaderFields) {
    fields.push_back({field.name,
                      field.gid ? Format::kGid : Format::kInteger,
                      {Source::kHeader, field.header, field.bit, field.bits},
                      field.syndrome_opcode,
                      field.also_in});
  }
  for (const FieldGroup& group : attribute_groups())
    fields.insert(fields.end(), group.fields.begin(), group.fields.end());
  add_upli_fields(fields);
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

std::span<const Field> all_fields() {
  static const std::vector<Field> kFields = make_fields();
  return kFields;
}

const Field* find_field(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Field*> by_name;
    for (const Field& field : all_fields()) by_name.emplace(field.name, &field);
    return by_name;
  }();
  const auto found = kByName.find(canonical(name));
  return found == kByName.end() ? nullptr : found->second;
}

const Field* find_field_or_row_field(std::string_view name) {
  const Field* const field = find_field(name);
  return field != nullptr ? field : find_field("row." + std::string(name));
}

std::optional<std::uint8_t> find_opcode(std::string_view name) {
  for (const upli::CommandInfo& command : upli::kCommands) {
    if (command.name == lower_case(name)) return command.code;
  }
  const auto* const found = std::ranges::find(kOpcodes, canonical(name), &OpcodeInfo::name);
  if (name.empty() || found == kOpcodes.end()) return std::nullopt;
  return static_cast<std::uint8_t>(found - kOpcodes.begin());
}

std::string describe_unknown(std::string_view name, std::span<const std::string_view> others) {
  std::vector<std::string_view> known(others.begin(), others.end());
  for (const Field& field : all_fields()) known.push_back(field.name);
  for (const OpcodeInfo& opcode : kOpcodes) {
    if (!opcode.name.empty()) known.push_back(opcode.name);
  }
  for (const upli::CommandInfo& command : upli::kCommands) known.push_back(command.name);
  return fmt::format("unknown name {}{}", in_quotes(name), suggestion(canonical(name), known));
}

}  // namespace ibscope::protocol
