#include "ibscope/trace/writer.hpp"

#include <algorithm>

#include "formats.hpp"
#include "ibscope/protocol/packet.hpp"

namespace ibscope::trace {
namespace {

constexpr std::string_view kApplication = "ibscope";
constexpr std::string_view kTriggerComment = "trigger";

constexpr std::size_t padded(std::size_t bytes) { return round_up<std::size_t>(bytes, 4); }

// One option, and the zero word that ends the list.
constexpr std::size_t option_bytes(std::string_view value) { return 4 + padded(value.size()) + 4; }

void store_option(std::uint8_t* at, std::uint16_t code, std::string_view value) {
  store_little(at, code);
  store_little(at + 2, static_cast<std::uint16_t>(value.size()));
  std::ranges::copy(value, at + 4);
}

}  // namespace

Writer::Writer(OutputFile& file, std::string_view settings) : file_(file) {
  std::uint8_t* const section = block(pcapng::kSection, 16 + option_bytes(kApplication));
  store_little(section, pcapng::kByteOrderMagic);
  store_little<std::uint16_t>(section + 4, 1);
  store_little<std::int64_t>(section + 8, -1);
  store_option(section + 16, pcapng::kOptionApplication, kApplication);

  constexpr std::string_view kNanoseconds = "\x09";
  std::uint8_t* const interface = block(pcapng::kInterface, 8 + option_bytes(kNanoseconds));
  store_little(interface, kLinkTypeErf);
  store_option(interface + 8, pcapng::kOptionResolution, kNanoseconds);

  write_text(local::kSettings, settings);
}

std::uint8_t* Writer::block(std::uint32_t type, std::size_t body_bytes) {
  const auto total = static_cast<std::uint32_t>(padded(body_bytes) + pcapng::kBlockOverhead);
  std::uint8_t* const start = file_.append(total).data();
  store_little(start, type);
  store_little(start + 4, total);
  store_little(start + total - 4, total);
  return start + 8;
}

std::uint8_t* Writer::local_block(std::uint16_t part, std::size_t part_bytes) {
  std::uint8_t* const body = block(local::kBlockType, local::kPrefixBytes + part_bytes);
  store_little(body, local::kMagic);
  store_little(body + 4, part);
  store_little(body + 6, local::kVersion);
  return body + local::kPrefixBytes;
}

void Writer::write_text(std::uint16_t part, std::string_view text) {
  std::ranges::copy(text, local_block(part, text.size()));
}

void Writer::write_summary(std::string_view summary) { write_text(local::kSummary, summary); }

void Writer::write(const Record& record) {
  if (record.is_packet()) {
    write_packet(record);
  } else {
    write_event(record);
  }
}

void Writer::write_packet(const Record& record) {
  const bool link = record.kind == Kind::kLinkPacket;
  const bool odd_link =
      link && record.bytes.size() != protocol::info(protocol::Header::kLink).bytes;
  if (record.errors != 0 || record.ext != 0 || !record.codes.empty() || odd_link)
    write_note(record);

  const std::size_t least = link ? erf::kPaddedLinkBytes : 0;
  const std::size_t stored = erf::kHeaderBytes + std::max(record.bytes.size(), least);
  const std::size_t on_wire = std::max<std::size_t>(record.original_length, least);
  const std::size_t options_at = pcapng::kPacketFieldBytes + padded(stored);
  std::uint8_t* const body = block(
      pcapng::kEnhancedPacket, options_at + (record.trigger ? option_bytes(kTriggerComment) : 0));
  store_little(body + 4, static_cast<std::uint32_t>(record.time_ns >> 32));
  store_little(body + 8, static_cast<std::uint32_t>(record.time_ns));
  store_little(body + 12, static_cast<std::uint32_t>(stored));
  store_little(body + 16, static_cast<std::uint32_t>(erf::kHeaderBytes + on_wire));

  std::uint8_t* const header = body + pcapng::kPacketFieldBytes;
  store_little(header, erf::from_ns(record.time_ns));
  header[erf::kTypeAt] = link ? erf::kLinkPacket : erf::kDataPacket;
  header[erf::kFlagsAt] = static_cast<std::uint8_t>(erf::kVaryingLength | record.dir |
                                                    (record.errors != 0 ? erf::kReceiveError : 0));
  store_big(header + erf::kRecordLengthAt, static_cast<std::uint16_t>(stored));
  store_big(header + erf::kWireLengthAt, static_cast<std::uint16_t>(on_wire));
  std::ranges::copy(record.bytes, header + erf::kHeaderBytes);
  if (record.trigger) store_option(body + options_at, pcapng::kOptionComment, kTriggerComment);
  ++frames_;
}

void Writer::write_note(const Record& record) {
  const local::FrameNote note{record.errors,
                              record.ext,
                              0,
                              static_cast<std::uint32_t>(record.bytes.size()),
                              record.original_length,
                              static_cast<std::uint32_t>(record.codes.size())};
  std::uint8_t* const part =
      local_block(local::kFrameNote, sizeof note + record.codes.size_bytes());
  store_little(part, note);
  if (!record.codes.empty()) {
    std::memcpy(part + sizeof note, record.codes.data(), record.codes.size_bytes());
  }
}

void Writer::write_event(const Record& record) {
  const local::Event event{record.time_ns,     static_cast<std::uint8_t>(record.kind),
                           record.dir,         record.errors,
                           record.trigger,     static_cast<std::uint16_t>(record.link_state.pack()),
                           record.ext,         static_cast<std::uint8_t>(record.output.pack()),
                           record.gap.packets, record.gap.others};
  store_little(local_block(local::kEvent, sizeof event), event);
}

}  // namespace ibscope::trace
