#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ibscope/hw.hpp"
#include "ibscope/trace/reader.hpp"

// The numbers of the file formats, for reader and writer. docs/reference/trace-format.md explains
// ours.
namespace ibscope::trace {

inline constexpr std::uint64_t kNsPerSecond = 1'000'000'000;
inline constexpr std::uint32_t kLinkTypeEthernet = 1;
inline constexpr std::uint32_t kLinkTypeRawIp = 101;
inline constexpr std::uint32_t kLinkTypeInfiniband = 247;

// The libpcap file.
namespace pcap {
inline constexpr std::uint32_t kMicrosecondMagic = 0xA1B2C3D4;
inline constexpr std::uint32_t kNanosecondMagic = 0xA1B23C4D;
// Other readers ignore this field. We put a mark into its upper half, and Omitted below it.
inline constexpr std::size_t kReservedAt = 12;
inline constexpr std::uint32_t kOmittedMark = 0x4942'0000;
inline constexpr std::size_t kLinkTypeAt = 20;
// The top four bits of that field count the 16-bit words of an FCS, if this bit says so.
inline constexpr std::uint32_t kHasFcs = 1U << 26;
inline constexpr int kFcsWordsShift = 28;
inline constexpr std::size_t kFileHeaderBytes = 24;
inline constexpr std::size_t kRecordHeaderBytes = 16;
}  // namespace pcap

namespace erf {
inline constexpr std::size_t kHeaderBytes = 16;
inline constexpr std::size_t kTypeAt = 8;
inline constexpr std::size_t kFlagsAt = 9;
inline constexpr std::size_t kRecordLengthAt = 10;
inline constexpr std::size_t kLossCounterAt = 12;
inline constexpr std::size_t kWireLengthAt = 14;
inline constexpr std::size_t kExtensionBytes = 8;
inline constexpr std::size_t kEthernetPadBytes = 2;
inline constexpr std::uint8_t kMoreExtensions = 0x80;
inline constexpr std::uint8_t kEthernet = 2;
inline constexpr std::uint8_t kDataPacket = 21;
inline constexpr std::uint8_t kIpv4 = 22;
inline constexpr std::uint8_t kIpv6 = 23;
inline constexpr std::uint8_t kLinkPacket = 25;
inline constexpr std::uint8_t kMetadata = 27;
inline constexpr std::uint8_t kPadding = 48;
inline constexpr std::uint8_t kOddInterface = 0x01;
inline constexpr std::uint8_t kVaryingLength = 0x04;
inline constexpr std::uint8_t kTruncated = 0x08;
inline constexpr std::uint8_t kReceiveError = 0x10;
// A reserved flag. We set it where packets of the record's kind may be missing, since nothing but
// the ERF header outlasts a conversion to pcap.
inline constexpr std::uint8_t kIncomplete = 0x80;
// Wireshark calls a shorter link packet malformed.
inline constexpr std::size_t kPaddedLinkBytes = 48;

constexpr std::uint8_t type_of(Bytes header) { return header[kTypeAt] & ~kMoreExtensions; }
// The plain type, and three that have a colour.
constexpr bool is_ethernet(std::uint8_t type) {
  return type == kEthernet || type == 11 || type == 16 || type == 20;
}
// These have the result of the card's classifier in place of the loss counter.
constexpr bool has_colour(std::uint8_t type) {
  return type == 10 || type == 11 || (type >= 15 && type <= 17) || type == 19 || type == 20;
}

constexpr bool is_incomplete(Kind kind, Omitted bits) {
  const Omitted of_other_kind = kind == Kind::kLinkPacket ? omitted::kMaybeData | omitted::kData
                                                          : omitted::kMaybeLink | omitted::kLink;
  return (bits & ~of_other_kind) != 0;
}

// A timestamp is seconds, with 32 bits after the point.
constexpr std::uint64_t to_ns(std::uint64_t stamp) {
  return (stamp >> 32) * kNsPerSecond + (((stamp & 0xFFFFFFFF) * kNsPerSecond + (1U << 31)) >> 32);
}
constexpr std::uint64_t from_ns(std::uint64_t ns) {
  return (ns / kNsPerSecond << 32) + ((ns % kNsPerSecond << 32) + kNsPerSecond / 2) / kNsPerSecond;
}
}  // namespace erf

namespace pcapng {
inline constexpr std::uint32_t kSection = 0x0A0D0D0A;
inline constexpr std::uint32_t kByteOrderMagic = 0x1A2B3C4D;
inline constexpr std::uint32_t kInterface = 1;
inline constexpr std::uint32_t kObsoletePacket = 2;
inline constexpr std::uint32_t kSimplePacket = 3;
inline constexpr std::uint32_t kStatistics = 5;
inline constexpr std::uint32_t kEnhancedPacket = 6;
inline constexpr std::uint32_t kJournal = 9;
inline constexpr std::uint32_t kCustom = 0x00000BAD;
inline constexpr std::uint32_t kCustomUncopied = 0x40000BAD;
inline constexpr std::size_t kBlockOverhead = 12;
inline constexpr std::size_t kPacketFieldBytes = 20;
inline constexpr std::size_t kSectionFieldBytes = 16;
inline constexpr std::size_t kStatisticsFieldBytes = 12;
inline constexpr std::uint16_t kOptionComment = 1;
inline constexpr std::uint16_t kOptionApplication = 4;
// Of an interface.
inline constexpr std::uint16_t kOptionName = 2;
inline constexpr std::uint16_t kOptionDescription = 3;
inline constexpr std::uint16_t kOptionResolution = 9;
inline constexpr std::uint16_t kOptionFcsLength = 13;
inline constexpr std::uint16_t kOptionTimeOffset = 14;
// Of a packet.
inline constexpr std::uint16_t kOptionFlags = 2;
inline constexpr std::uint16_t kOptionDropCount = 4;
// Of statistics.
inline constexpr std::uint16_t kOptionInterfaceDrops = 5;
inline constexpr std::uint16_t kOptionSystemDrops = 7;

// A packet's flags.
inline constexpr std::uint32_t kDirectionMask = 3;
inline constexpr std::uint32_t kInbound = 1;
inline constexpr std::uint32_t kOutbound = 2;
// How it was received. A tap takes all frames, and so marks those that it has recorded itself.
inline constexpr std::uint32_t kReceptionMask = 7 << 2;
inline constexpr std::uint32_t kPromiscuous = 4 << 2;
inline constexpr int kFcsShift = 5;
constexpr std::uint32_t fcs_bytes_in(std::uint32_t flags) { return flags >> kFcsShift & 0xF; }
// Bits 16 to 31 are the link layer's errors. The lower eight have no meaning of their own, and on
// our interfaces hold Record::errors.
inline constexpr int kOurErrorsShift = 16;
inline constexpr int kErrorsShift = 24;
// What each of the upper eight is to us: a bad CRC of the link, too long, too short, a wrong gap,
// not aligned, a wrong start delimiter, a wrong preamble, and a bad symbol.
enum StandardError : std::uint8_t { kBadCrc, kTooLong, kTooShort, kWrongStart = 5, kBadSymbol = 7 };
inline constexpr std::array kErrors{
    hw::Error::kVcrc,      hw::Error::kLength,    hw::Error::kLength,    hw::Error::kDelimiter,
    hw::Error::kDelimiter, hw::Error::kDelimiter, hw::Error::kDelimiter, hw::Error::kCode};
}  // namespace pcapng

// Our local-use block: the magic, a part number and its version, then the part.
namespace local {
inline constexpr std::uint32_t kBlockType = 0x80004942;
inline constexpr std::uint32_t kMagic = hw::kMagic;
inline constexpr std::size_t kPrefixBytes = 8;
inline constexpr std::uint16_t kVersion = 1;
enum Part : std::uint16_t {
  kSettings = 1,
  kEvent = 2,
  kFrameNote = 3,
  kSummary = 4,
  kAssignments = 5,
  kModel = 6,
  kRestatedEvent = 7,
  kPlaceInRun = 8
};

struct Event {
  std::uint64_t time_ns;
  std::uint8_t kind;
  std::uint8_t link;  // The direction in bit 0, and the card above it
  std::uint8_t errors;
  std::uint8_t trigger;
  std::uint16_t link_state;
  std::uint8_t ext;
  std::uint8_t output;
  std::uint64_t lost_packets;
  std::uint64_t lost_others;
};
static_assert(sizeof(Event) == 32);

// For the next frame. `codes` 16-bit raw codes follow it.
struct FrameNote {
  std::uint8_t errors;
  std::uint8_t ext;
  std::uint16_t zero;
  std::uint32_t length;
  std::uint32_t original_length;
  std::uint32_t codes;
};
static_assert(sizeof(FrameNote) == 16);
}  // namespace local

}  // namespace ibscope::trace
