#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/protocol/packet.hpp"
#include "ibscope/protocol/row_fields.hpp"
#include "ibscope/text_buffer.hpp"

// The one table of names behind `--fields`, filters and triggers.
namespace ibscope::protocol {

// A record with all that fields can ask of it.
struct Subject {
  explicit Subject(const Record& what) : record(what), layout(what) {}

  const Record& record;
  Layout layout;
  // Known only in a trace.
  std::uint64_t frame = 0;
  std::uint64_t first_frame_ns = 0;
  std::uint64_t previous_frame_ns = 0;
  std::string_view comment;
  const RowFields* row = nullptr;  // At a level above packets; the record is then its first packet
};

enum class Source : std::uint8_t {
  kHeader,
  kLength,
  kDir,
  kExt,
  kKind,   // `bit` is a Kind; reads as 1 for that kind. For data packets, only with a transport
  kError,  // `bit` is a mask of errors; reads as 1 if any is set. `header` may ask for a protocol
  // The hardware does not know the rest.
  kInvariantCrc,
  kVariantCrc,
  kCapturedLength,
  kFrameNumber,
  kTime,
  kRelativeTime,
  kDeltaTime,
  kTrigger,
  kCard,
  kComment,
  kHeaderText,  // As kHeader, up to the first zero byte
  kRow,         // `bit` is a RowField
  kRowText,
};

// Something that a subject has or lacks, and that reads as a number.
struct Operand {
  Source source = Source::kHeader;
  Header header = Header::kFrame;
  std::uint32_t bit = 0;
  std::uint32_t bits = 0;

  bool operator==(const Operand&) const = default;
};

std::optional<Value> read_any(const Operand& operand, const Subject& subject);
// The same, but quick for what most operands are: a short field of a header.
inline std::optional<Value> read(const Operand& operand, const Subject& subject) {
  if (operand.source != Source::kHeader || operand.bits == 0 || operand.bits > 32)
    return read_any(operand, subject);
  const Bytes bytes = subject.layout.from(operand.header);
  if (operand.bit + operand.bits > 8 * bytes.size()) return std::nullopt;
  return read_field(bytes, {{}, operand.header, operand.bit, operand.bits});
}
// For the sources that are text.
std::optional<std::string> read_text(const Operand& operand, const Subject& subject);

// The operand is present, and its masked bits have that value.
struct Guard {
  static constexpr Guard of(const HeaderField& field, Value value) {
    return {{Source::kHeader, field.header, field.bit, field.bits}, ones(field.bits), value};
  }
  [[nodiscard]] bool holds(const Subject& subject) const;
  bool operator==(const Guard&) const = default;

  Operand operand;
  Value mask = 0;
  Value value = 0;
};

// Where in a MAD an attribute lies, if all the guards hold.
struct Place {
  [[nodiscard]] bool holds(const Subject& subject) const;

  std::vector<Guard> guards;
  std::uint32_t bit = 0;
};

enum class Format : std::uint8_t {
  kInteger,
  kGid,
  kSeconds,
  kFlag,   // Alone in an expression it means "is 1", not "is present"
  kBytes,  // Of operand.header, from operand.bit on; operand.bits is 0 where the size varies
  kComment,
  kCodes,
  kIpv4,
  kMac,
  kText,
};

constexpr bool is_text(Format format) {
  return format == Format::kText || format == Format::kComment;
}

// Where a packet may have a field a second time, as with a second VLAN tag or "either address".
struct Again {
  Header header;
  std::uint32_t later_bits = 0;

  [[nodiscard]] constexpr Operand of(Operand first) const {
    return {first.source, header, first.bit + later_bits, first.bits};
  }
};

struct ValueName {
  std::string name;
  std::uint64_t value = 0;
};

struct Field {
  // Null if none of its values has that name, in any letter case.
  [[nodiscard]] const ValueName* value_named(std::string_view word) const;

  std::string_view name;
  Format format = Format::kInteger;
  Operand operand;
  std::optional<Guard> guard;  // It is present, or for a flag set, only if this holds
  std::optional<Header> also_in;
  std::span<const Place> places;  // If there are any, operand.bit counts from the one that holds
  bool is_alias = false;
  std::optional<Again> again;
  Value mask = ~Value{0};  // The operand's other bits read as zero
  std::span<const ValueName> values;
};

// The fields that front ends have most of.
Field field_of(const HeaderField& field);
Field whole_header(std::string_view name, Header header, std::uint32_t bytes);
Field kind_flag(std::string_view name, Kind kind);
Field flag_for(std::string_view name, const Guard& guard);

inline constexpr Operand kSyndromeOpcode{Source::kHeader, Header::kAeth, kAethSyndromeOpcode.bit,
                                         kAethSyndromeOpcode.bits};

// Those that need no description.
std::span<const Field> all_fields();
// In any letter case, with or without Wireshark's prefix. Null if there is none. The fields of a
// description come first, so a name that ibscope gains later does not change what a trace means.
const Field* find_field(std::string_view name, const Description* description = nullptr);
// The same, but "row." may be left out too.
const Field* find_field_or_row_field(std::string_view name,
                                     const Description* description = nullptr);
// The integer field of a header, or frame.len, that is exactly this operand. Null if there is none.
const Field* field_at(const Operand& operand, const Description* description);

// What an opcode's name stands for.
struct NamedValue {
  const Field* field;
  std::uint8_t value;
};
std::optional<NamedValue> find_opcode(std::string_view name);

// "unknown name 'x'", with a suggestion if a field, an opcode or one of `others` is close.
std::string describe_unknown(std::string_view name, const Description* description = nullptr,
                             std::span<const std::string_view> others = {});

// Where the subject has the field, if it has its place.
std::optional<Operand> locate(const Field& field, const Subject& subject);
// Of a field that is a number, a flag or an address.
std::optional<Value> value_of(const Field& field, const Subject& subject);
std::optional<std::string> text_of(const Field& field, const Subject& subject);
// Of a field of the format kBytes. Empty if the subject lacks it.
Bytes bytes_of_field(const Field& field, const Subject& subject);

// Appends the field as `decode --fields` prints it. False if the subject lacks it.
bool append_field(TextBuffer& text, const Field& field, const Subject& subject);
bool append_field(std::string& text, const Field& field, const Subject& subject);

// Of the formats kInteger, kGid, kIpv4, kMac and kSeconds.
void append_number(TextBuffer& text, Format format, Value value);
void append_number(std::string& text, Format format, Value value);

// A set of kinds, one bit each.
using Kinds = std::uint32_t;
constexpr Kinds kind_bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }
inline constexpr Kinds kPacketKinds = kind_bit(Kind::kDataPacket) | kind_bit(Kind::kLinkPacket);
inline constexpr Kinds kOrderedSetKinds =
    kind_bit(Kind::kTs1) | kind_bit(Kind::kTs2) | kind_bit(Kind::kSkip);

}  // namespace ibscope::protocol
