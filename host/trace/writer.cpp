#include "ibscope/trace/writer.hpp"

#include <algorithm>

#include "blocks.hpp"
#include "ibscope/protocol/packet.hpp"

namespace ibscope::trace {
namespace {

void write_text(OutputFile& file, local::Part part, std::string_view text) {
  std::ranges::copy(text, add_local_block(file, part, text.size()));
}

// A packet as a file holds it: in an ERF record if it is InfiniBand's.
class Frame {
 public:
  Frame(const Record& record, std::uint32_t link_type)
      : record_(record),
        header_bytes_(link_type == kLinkTypeErf ? erf::kHeaderBytes : 0),
        least_(link_type == kLinkTypeErf && record.kind == Kind::kLinkPacket ? erf::kPaddedLinkBytes
                                                                             : 0) {}

  [[nodiscard]] std::uint32_t stored() const {
    return static_cast<std::uint32_t>(header_bytes_ + std::max(record_.bytes.size(), least_));
  }

  // Its two lengths, and then its bytes.
  void store(std::uint8_t* at) const {
    const std::size_t on_wire = std::max<std::size_t>(record_.original_length, least_);
    store_little(at, stored());
    store_little(at + 4, static_cast<std::uint32_t>(header_bytes_ + on_wire));
    std::uint8_t* const header = at + 8;
    copy_bytes(record_.bytes, header + header_bytes_);
    if (header_bytes_ == 0) return;
    if (erf::kHeaderBytes + on_wire > UINT16_MAX)
      throw InputError(fmt::format("a packet of {} bytes is too long for an ERF record", on_wire));
    store_little(header, erf::from_ns(record_.time_ns));
    header[erf::kTypeAt] = record_.kind == Kind::kLinkPacket ? erf::kLinkPacket : erf::kDataPacket;
    header[erf::kFlagsAt] = static_cast<std::uint8_t>(
        erf::kVaryingLength | record_.dir | (record_.errors != 0 ? erf::kReceiveError : 0));
    store_big(header + erf::kRecordLengthAt, static_cast<std::uint16_t>(stored()));
    store_big<std::uint16_t>(header + erf::kRecordLengthAt + 2, 0);  // The loss counter
    store_big(header + erf::kWireLengthAt, static_cast<std::uint16_t>(on_wire));
  }

 private:
  const Record& record_;
  std::size_t header_bytes_;
  std::size_t least_;
};

void store_packet_fields(std::uint8_t* body, std::uint32_t interface, const Record& record,
                         const Frame& frame) {
  store_little(body, interface);
  store_little(body + 4, static_cast<std::uint32_t>(record.time_ns >> 32));
  store_little(body + 8, static_cast<std::uint32_t>(record.time_ns));
  frame.store(body + 12);
}

}  // namespace

Writer::Writer(OutputFile& file, std::string_view settings)
    : Writer(file, settings, hw::Protocol::kInfiniband) {}

Writer::Writer(OutputFile& file, std::string_view settings, hw::Protocol protocol)
    : Writer(file, {.settings = std::string(settings)},
             protocol == hw::Protocol::kUalink ? kLinkTypeUpli : kLinkTypeErf) {}

Writer::Writer(OutputFile& file, const Metadata& metadata, std::uint32_t first_link_type)
    : file_(file) {
  OptionList options;
  options.add(pcapng::kOptionApplication, bytes_of_text("ibscope"));
  if (!metadata.comment.empty()) options.add_comment(metadata.comment);
  std::uint8_t* const section =
      add_block(file, pcapng::kSection, pcapng::kSectionFieldBytes + options.bytes().size());
  store_little(section, pcapng::kByteOrderMagic);
  store_little<std::uint16_t>(section + 4, 1);
  store_little<std::int64_t>(section + 8, -1);
  std::ranges::copy(options.bytes(), section + pcapng::kSectionFieldBytes);

  interface_for(first_link_type);
  write_text(file, local::kSettings, metadata.settings);
  if (!metadata.assignments.empty()) write_text(file, local::kAssignments, metadata.assignments);
}

std::uint32_t Writer::interface_for(std::uint32_t link_type) {
  const auto index =
      static_cast<std::uint32_t>(std::ranges::find(link_types_, link_type) - link_types_.begin());
  if (index < link_types_.size()) return index;
  link_types_.push_back(link_type);
  constexpr std::uint8_t kNanoseconds = 9;
  OptionList options;
  options.add(pcapng::kOptionResolution, bytes_of(kNanoseconds));
  std::uint8_t* const interface = add_block(file_, pcapng::kInterface, 8 + options.bytes().size());
  store_little(interface, link_type);
  std::ranges::copy(options.bytes(), interface + 8);
  return index;
}

void Writer::write_summary(std::string_view summary) {
  write_text(file_, local::kSummary, summary);
}

void Writer::write_model(std::string_view report) { write_text(file_, local::kModel, report); }

void Writer::keep_on_failure() {
  file_.keep_on_failure([](Bytes bytes) {
    std::size_t whole = 0;
    while (bytes.size() - whole >= pcapng::kBlockOverhead) {
      const std::size_t length = load_little<std::uint32_t>(&bytes[whole + 4]);
      if (length > bytes.size() - whole) break;
      whole += length;
    }
    return whole;
  });
}

// Nearly all of a capture: no note, no option, and no bytes that are written twice.
[[gnu::flatten]] void Writer::write_plain_packet(const Record& record) {
  const Frame frame(record, kLinkTypeErf);
  const std::uint32_t total =
      pcapng::kBlockOverhead + pcapng::kPacketFieldBytes + round_up(frame.stored(), 4U);
  std::uint8_t* const block = file_.append_raw(total).data();
  store_little(block + total - 8, std::uint64_t{total} << 32);
  store_little(block, pcapng::kEnhancedPacket);
  store_little(block + 4, total);
  store_packet_fields(block + 8, 0, record, frame);
  ++frames_;
}

void Writer::write(const Record& record) {
  if (record.kind == Kind::kDataPacket && record.carrier != Carrier::kUpli && !record.trigger &&
      record.errors == 0 && record.ext == 0 && record.codes.empty() &&
      link_types_.front() == kLinkTypeErf)
    return write_plain_packet(record);
  const std::uint32_t link_type = record.carrier == Carrier::kUpli ? kLinkTypeUpli : kLinkTypeErf;
  record.is_packet() ? write_packet(record, link_type, {}) : write_event(record);
}

void Writer::copy(const Entry& entry) {
  entry.record.is_packet() ? write_packet(entry.record, entry.link_type, entry.markers)
                           : write_event(entry.record);
}

void Writer::write_packet(const Record& record, std::uint32_t link_type,
                          std::span<const std::string> markers) {
  const std::uint32_t interface = interface_for(link_type);
  const bool odd_link = link_type == kLinkTypeErf && record.kind == Kind::kLinkPacket &&
                        record.bytes.size() != protocol::info(protocol::Header::kLink).bytes;
  if (record.errors != 0 || record.ext != 0 || !record.codes.empty() || odd_link)
    write_note(record);

  OptionList options;
  if (record.trigger) options.add_comment(kTriggerComment);
  for (const std::string& marker : markers) options.add_comment(marker);
  const Frame frame(record, link_type);
  const std::size_t options_at = pcapng::kPacketFieldBytes + round_up(frame.stored(), 4U);
  std::uint8_t* const body =
      add_block(file_, pcapng::kEnhancedPacket, options_at + options.bytes().size());
  store_packet_fields(body, interface, record, frame);
  std::ranges::copy(options.bytes(), body + options_at);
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
      add_local_block(file_, local::kFrameNote, sizeof note + record.codes.size_bytes());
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
  store_little(add_local_block(file_, local::kEvent, sizeof event), event);
}

PcapWriter::PcapWriter(OutputFile& file, std::uint32_t link_type)
    : file_(file), link_type_(link_type) {
  constexpr std::uint32_t kVersion24 = 4 << 16 | 2;
  constexpr std::uint32_t kSnapshotBytes = 256 << 10;
  store_little(file.append(pcap::kFileHeaderBytes).data(),
               std::array{pcap::kNanosecondMagic, kVersion24, 0U, 0U, kSnapshotBytes, link_type});
}

void PcapWriter::copy(const Entry& entry) {
  if (!entry.record.is_packet()) return;
  if (entry.link_type != link_type_) {
    throw InputError(
        fmt::format("frame {} has a second link type, so the trace needs pcapng", entry.frame));
  }
  const Frame frame(entry.record, link_type_);
  std::uint8_t* const header = file_.append(pcap::kRecordHeaderBytes + frame.stored()).data();
  store_little(header, static_cast<std::uint32_t>(entry.record.time_ns / kNsPerSecond));
  store_little(header + 4, static_cast<std::uint32_t>(entry.record.time_ns % kNsPerSecond));
  frame.store(header + 8);
}

}  // namespace ibscope::trace
