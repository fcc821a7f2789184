#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/protocol/packet.hpp"

// The one table of names behind `--fields`, filters and triggers.
namespace ibscope::protocol {

// A record with all that fields can ask of it.
struct Subject {
  explicit Subject(const Record& what) : record(what), layout(what.kind, what.bytes) {}

  const Record& record;
  Layout layout;
  // Known only in a trace.
  std::uint64_t frame = 0;
  std::uint64_t first_frame_ns = 0;
  std::uint64_t previous_frame_ns = 0;
  std::string_view comment;
};

enum class Source : std::uint8_t {
  kHeader,
  kLength,
  kDir,
  kExt,
  kKind,   // `bit` is a Kind; reads as 1 for that kind
  kError,  // `bit` is a mask of errors; reads as 1 if any is set
  // The hardware does not know the rest.
  kInvariantCrc,
  kVariantCrc,
  kCapturedLength,
  kFrameNumber,
  kTime,
  kRelativeTime,
  kDeltaTime,
  kTrigger,
  kComment,
};

// Something that a subject has or lacks, and that reads as a number.
struct Operand {
  Source source = Source::kHeader;
  Header header = Header::kFrame;
  std::uint32_t bit = 0;
  std::uint32_t bits = 0;

  bool operator==(const Operand&) const = default;
};

std::optional<Value> read(const Operand& operand, const Subject& subject);

enum class Format : std::uint8_t {
  kInteger,
  kGid,
  kSeconds,
  kFlag,   // Alone in an expression it means "is 1", not "is present"
  kBytes,  // Of operand.header, from operand.bit on; operand.bits is 0 where the size varies
  kComment,
  kCodes,
};

struct Field {
  std::string_view name;
  Format format = Format::kInteger;
  Operand operand;
  std::optional<std::uint8_t> syndrome_opcode;  // Present, or for a flag set, only with this one
  std::optional<Header> also_in;
};

inline constexpr Operand kSyndromeOpcode{Source::kHeader, Header::kAeth, kAethSyndromeOpcode.bit,
                                         kAethSyndromeOpcode.bits};

std::span<const Field> all_fields();
// In any letter case, with or without Wireshark's prefix. Null if there is none.
const Field* find_field(std::string_view name);
std::optional<std::uint8_t> find_opcode(std::string_view name);
// "unknown name 'x'", with a suggestion if a field, an opcode or one of `others` is close.
std::string describe_unknown(std::string_view name, std::span<const std::string_view> others = {});

// Appends the field as `decode --fields` prints it. False if the subject lacks it.
bool append_field(std::string& text, const Field& field, const Subject& subject);

// A set of kinds, one bit each.
using Kinds = std::uint32_t;
constexpr Kinds kind_bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }
inline constexpr Kinds kPacketKinds = kind_bit(Kind::kDataPacket) | kind_bit(Kind::kLinkPacket);
inline constexpr Kinds kOrderedSetKinds =
    kind_bit(Kind::kTs1) | kind_bit(Kind::kTs2) | kind_bit(Kind::kSkip);

}  // namespace ibscope::protocol
