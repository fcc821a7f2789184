#include "ibscope/protocol/fields.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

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
  for (std::size_t i = 0; i < kHeaders.size(); ++i) {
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

std::optional<Value> when(bool present, Value value) {
  return present ? std::optional(value) : std::nullopt;
}

// A time that runs backwards, as in a file put together by hand, gives 0.
std::uint64_t since(std::uint64_t earlier_ns, const Subject& subject) {
  return subject.record.time_ns - std::min(earlier_ns, subject.record.time_ns);
}

std::optional<Value> read_trailer(const Subject& subject, bool present, std::uint32_t bytes,
                                  std::uint32_t from_end) {
  const Bytes packet = subject.record.bytes;
  if (!present || packet.size() < from_end || packet.size() < subject.record.original_length) {
    return std::nullopt;
  }
  return read_bits(packet.last(from_end), 0, 8 * bytes);
}

void append_hex(std::string& text, Bytes bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const std::uint8_t byte : bytes) {
    text += kDigits[byte >> 4];
    text += kDigits[byte & 15];
  }
}

bool append_bytes(std::string& text, const Operand& operand, const Subject& subject) {
  Bytes bytes = subject.layout.from(operand.header);
  if (bytes.size() <= operand.bit / 8) return false;
  bytes = bytes.subspan(operand.bit / 8);
  if (operand.bits != 0) bytes = bytes.first(std::min<std::size_t>(bytes.size(), operand.bits / 8));
  append_hex(text, bytes);
  return true;
}

bool append_codes(std::string& text, std::span<const std::uint16_t> codes) {
  for (const std::uint16_t& packed : codes) {
    const auto raw = hw::RawCode::unpack(packed);
    if (&packed != codes.data()) text += ' ';
    for (int bit = 0; bit < 10; ++bit) text += (raw.code >> bit & 1) != 0 ? '1' : '0';
    if (raw.code_error) text += '!';
    if (raw.disparity_error) text += '~';
  }
  return !codes.empty();
}

void append_number(std::string& text, Format format, Value value) {
  const auto low = static_cast<std::uint64_t>(value);
  if (format == Format::kGid) {
    std::array<std::uint8_t, 16> address{};
    std::array<char, INET6_ADDRSTRLEN> written{};
    store_big(address.data(), value);
    text += inet_ntop(AF_INET6, address.data(), written.data(), written.size());
  } else if (format == Format::kSeconds) {
    fmt::format_to(std::back_inserter(text), "{}.{:09}", low / 1'000'000'000, low % 1'000'000'000);
  } else {
    const fmt::format_int digits(low);
    text.append(digits.data(), digits.size());
  }
}

}  // namespace

std::optional<Value> read(const Operand& operand, const Subject& subject) {
  const Record& record = subject.record;
  switch (operand.source) {
    case Source::kHeader: {
      const Bytes bytes = subject.layout.from(operand.header);
      if (operand.bit + operand.bits > 8 * bytes.size()) return std::nullopt;
      return read_bits(bytes, operand.bit, operand.bits);
    }
    case Source::kLength:
      return when(record.is_packet(), record.original_length);
    case Source::kDir:
      return when(record.has_direction(), record.dir);
    case Source::kExt:
      return record.ext;
    case Source::kKind:
      return static_cast<std::uint32_t>(record.kind) == operand.bit;
    case Source::kError:
      return (record.errors & operand.bit) != 0;
    case Source::kInvariantCrc:
      return read_trailer(subject, subject.layout.has_icrc(), kIcrcBytes, kIcrcBytes + kVcrcBytes);
    case Source::kVariantCrc:
      return read_trailer(subject, record.kind == Kind::kDataPacket, kVcrcBytes, kVcrcBytes);
    case Source::kCapturedLength:
      return when(record.is_packet(), record.bytes.size());
    case Source::kFrameNumber:
      return when(subject.frame != 0, subject.frame);
    case Source::kTime:
      return record.time_ns;
    case Source::kRelativeTime:
      return since(subject.first_frame_ns, subject);
    case Source::kDeltaTime:
      return since(subject.previous_frame_ns, subject);
    case Source::kTrigger:
      return record.trigger;
    case Source::kComment:
      return when(!subject.comment.empty(), 1);
  }
  return std::nullopt;
}

std::span<const Field> all_fields() {
  static const std::vector<Field> kFields = make_fields();
  return kFields;
}

const Field* find_field(std::string_view name) {
  const auto fields = all_fields();
  const auto found = std::ranges::find(fields, canonical(name), &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

std::optional<std::uint8_t> find_opcode(std::string_view name) {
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
  return fmt::format("unknown name {}{}", in_quotes(name), suggestion(canonical(name), known));
}

bool append_field(std::string& text, const Field& field, const Subject& subject) {
  if (field.format == Format::kBytes) return append_bytes(text, field.operand, subject);
  if (field.format == Format::kCodes) return append_codes(text, subject.record.codes);
  if (field.format == Format::kComment) {
    text += printable(subject.comment);
    return !subject.comment.empty();
  }
  std::optional<Value> value = read(field.operand, subject);
  if (!value && field.also_in) {
    Operand other = field.operand;
    other.header = *field.also_in;
    value = read(other, subject);
  }
  if (field.syndrome_opcode) {
    const bool holds = read(kSyndromeOpcode, subject) == Value{*field.syndrome_opcode};
    if (field.format == Format::kFlag) {
      value = holds;
    } else if (!holds) {
      value.reset();
    }
  }
  if (value) append_number(text, field.format, *value);
  return value.has_value();
}

}  // namespace ibscope::protocol
