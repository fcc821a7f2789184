#include "ibscope/trace/writer.hpp"

#include <algorithm>

#include "blocks.hpp"
#include "comments.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "interface.hpp"
#include "omitted_text.hpp"

namespace ibscope::trace {
namespace {

void write_text(OutputFile& file, local::Part part, std::string_view text) {
  std::ranges::copy(text, add_local_block(file, part, text.size()));
}

// A packet as a file holds it: bare, or in an ERF record.
class Frame {
 public:
  // `erf_type` is 0 for InfiniBand.
  Frame(const Record& record, std::uint32_t link_type, std::uint8_t erf_type)
      : record_(record),
        erf_type_(erf_type != 0                      ? erf_type
                  : record.kind == Kind::kLinkPacket ? erf::kLinkPacket
                                                     : erf::kDataPacket),
        header_bytes_(link_type != kLinkTypeErf    ? 0
                      : erf_type == erf::kEthernet ? erf::kHeaderBytes + erf::kEthernetPadBytes
                                                   : erf::kHeaderBytes),
        least_(link_type == kLinkTypeErf && record.kind == Kind::kLinkPacket ? erf::kPaddedLinkBytes
                                                                             : 0) {}

  // Padding after a cut would pass for the missing bytes.
  [[nodiscard]] std::uint32_t stored() const {
    const bool is_whole = record_.bytes.size() >= record_.original_length;
    return static_cast<std::uint32_t>(header_bytes_ +
                                      std::max(record_.bytes.size(), is_whole ? least_ : 0));
  }

  // Its two lengths, and then its bytes.
  void store(std::uint8_t* at, Omitted bits, std::uint16_t loss_counter) const {
    const std::size_t on_wire = std::max<std::size_t>(record_.original_length, least_);
    store_little(at, stored());
    store_little(at + 4, static_cast<std::uint32_t>(header_bytes_ + on_wire));
    std::uint8_t* const header = at + 8;
    copy_bytes(record_.bytes, header + header_bytes_);
    if (header_bytes_ == 0) return;
    if (header_bytes_ + on_wire > UINT16_MAX)
      throw InputError(fmt::format("a packet of {} bytes is too long for an ERF record", on_wire));
    store_little(header, erf::from_ns(record_.time_ns));
    header[erf::kTypeAt] = erf_type_;
    header[erf::kFlagsAt] = static_cast<std::uint8_t>(
        erf::kVaryingLength | record_.dir | (record_.errors != 0 ? erf::kReceiveError : 0) |
        (erf::is_incomplete(record_.kind, bits) ? erf::kIncomplete : 0));
    store_big(header + erf::kRecordLengthAt, static_cast<std::uint16_t>(stored()));
    store_big(header + erf::kLossCounterAt, loss_counter);
    store_big(header + erf::kWireLengthAt, static_cast<std::uint16_t>(on_wire));
  }

 private:
  const Record& record_;
  std::uint8_t erf_type_;
  std::size_t header_bytes_;
  std::size_t least_;
};

// The counter has no way to say "unknown", so that is 1.
std::uint16_t loss_counter_of(std::optional<std::uint64_t> lost) {
  return static_cast<std::uint16_t>(lost ? std::clamp<std::uint64_t>(*lost, 1, UINT16_MAX) : 0);
}

std::uint32_t flags_of(const Record& record, const protocol::FrontEnd& front_end) {
  using namespace pcapng;
  if (front_end.public_link_types.empty())
    return record.dir == 1 && !front_end.frames_show_direction ? kOutbound : 0;
  std::uint32_t flags = kPromiscuous | (record.dir == 1 ? kOutbound : kInbound);
  const auto show = [&](hw::Error error, StandardError as) {
    if (record.has(error)) flags |= 1U << (kErrorsShift + as);
  };
  show(hw::Error::kVcrc, kBadCrc);
  show(hw::Error::kLength, record.original_length < hw::kMaxPacketBytes ? kTooShort : kTooLong);
  show(hw::Error::kDelimiter, kWrongStart);
  show(hw::Error::kCode, kBadSymbol);
  return flags;
}

// Those before the frame's two lengths.
std::uint8_t* store_packet_fields(std::uint8_t* body, std::uint32_t interface,
                                  std::uint64_t time_ns) {
  store_little(body, interface);
  store_little(body + 4, static_cast<std::uint32_t>(time_ns >> 32));
  store_little(body + 8, static_cast<std::uint32_t>(time_ns));
  return body + 12;
}

}  // namespace

void PendingLoss::add(const Record& event, bool follows_a_frame) {
  if (event.is_break() && (follows_a_frame || event.gap.packets != 0))
    packets_ = packets_.value_or(0) + event.gap.packets;
}

Writer::Writer(OutputFile& file, std::string_view settings)
    : Writer(file, settings, hw::Protocol::kInfiniband) {}

Writer::Writer(OutputFile& file, std::string_view settings, hw::Protocol protocol)
    : Writer(file, {.settings = std::string(settings)}, protocol::front_end(protocol).link_type) {}

Writer::Writer(OutputFile& file, const Metadata& metadata, std::uint32_t first_link_type)
    : file_(file),
      first_link_type_(metadata.cards.empty() ? first_link_type : metadata.cards.front().link_type),
      cards_(metadata.cards),
      omitted_(metadata.omitted),
      description_(metadata.description) {
  OptionList options;
  options.add(pcapng::kOptionApplication, bytes_of_text("ibscope"));
  if (!metadata.comment.empty()) options.add_comment(metadata.comment);
  if (!metadata.own_comments.empty()) options.add(kOptionOwnComments, metadata.own_comments);
  std::uint8_t* const section =
      add_block(file, pcapng::kSection, pcapng::kSectionFieldBytes + options.bytes().size());
  store_little(section, pcapng::kByteOrderMagic);
  store_little<std::uint16_t>(section + 4, 1);
  store_little<std::int64_t>(section + 8, -1);
  std::ranges::copy(options.bytes(), section + pcapng::kSectionFieldBytes);

  interface_for({first_link_type_});
  for (std::size_t card = 1; card < cards_.size(); ++card)
    add_interface({cards_[card].link_type, static_cast<std::uint8_t>(card)});
  write_text(file, local::kSettings, metadata.settings);
  if (!metadata.assignments.empty()) write_text(file, local::kAssignments, metadata.assignments);
}

std::uint32_t Writer::interface_for(Link link) {
  const auto index =
      static_cast<std::uint32_t>(std::ranges::find(interfaces_, link) - interfaces_.begin());
  return index < interfaces_.size() ? index : add_interface(link);
}

[[gnu::noinline]] std::uint32_t Writer::add_interface(Link link) {
  interfaces_.push_back(link);
  constexpr std::uint8_t kNanoseconds = 9;
  OptionList options;
  options.add(pcapng::kOptionResolution, bytes_of(kNanoseconds));
  if (!cards_.empty()) {
    options.add(pcapng::kOptionName, bytes_of_text(fmt::format("{}{}: {}", kCardMark, link.card,
                                                               cards_[link.card].name)));
  }
  // Even with nothing to say: mergecap joins an interface that has no description with any other.
  options.add(pcapng::kOptionDescription, bytes_of_text(describe_interface(omitted_)));
  if (description_ != nullptr)
    options.add_comment(std::string(kDescriptionMark) + description_->text);
  std::uint8_t* const interface = add_block(file_, pcapng::kInterface, 8 + options.bytes().size());
  store_little(interface, link.type);
  std::ranges::copy(options.bytes(), interface + 8);
  return static_cast<std::uint32_t>(interfaces_.size() - 1);
}

// The start of the file cannot be changed, so one more interface has to say it.
[[gnu::noinline]] void Writer::declare(Omitted bits) {
  if ((bits & ~omitted_) == 0) return;
  omitted_ |= bits;
  add_interface({first_link_type_});
}

[[gnu::noinline]] void Writer::describe(const protocol::Description& description) {
  if (description_ != nullptr) throw InputError("a trace can have the fields of only one device");
  description_ = &description;
  const std::uint32_t link_type = protocol::front_end(description.protocol).link_type;
  // Frames go to the first interface of their link type, so one without the description must not
  // be found.
  std::ranges::replace(interfaces_, Link{link_type}, Link{UINT32_MAX});
  add_interface({link_type});
}

void Writer::write_unplaced_loss(std::uint64_t packets) {
  if (packets == 0) return;
  declare(omitted::kLoss);
  OptionList options;
  options.add(pcapng::kOptionInterfaceDrops, bytes_of(packets));
  std::uint8_t* const body =
      add_block(file_, pcapng::kStatistics, pcapng::kStatisticsFieldBytes + options.bytes().size());
  std::ranges::copy(options.bytes(), body + pcapng::kStatisticsFieldBytes);
}

void Writer::write_summary(std::string_view summary) {
  write_text(file_, local::kSummary, summary);
}

void Writer::write_place(const PlaceInRun& place) {
  store_little(add_local_block(file_, local::kPlaceInRun, sizeof place), place);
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
[[gnu::flatten]] void Writer::write_plain_packet(const Record& record, std::uint32_t interface) {
  const Frame frame(record, kLinkTypeErf, 0);
  const std::uint32_t total =
      pcapng::kBlockOverhead + pcapng::kPacketFieldBytes + round_up(frame.stored(), 4U);
  std::uint8_t* const block = file_.append_raw(total).data();
  store_little(block + total - 8, std::uint64_t{total} << 32);
  store_little(block, pcapng::kEnhancedPacket);
  store_little(block + 4, total);
  frame.store(store_packet_fields(block + 8, interface, record.time_ns), omitted_, 0);
  ++frames_;
}

void Writer::write(const Record& record) {
  if ((record.omitted & ~omitted_) != 0) [[unlikely]]
    declare(record.omitted);
  if (record.description != description_ && record.description != nullptr) [[unlikely]]
    describe(*record.description);
  const std::uint8_t card = card_of(record);
  if (record.kind == Kind::kDataPacket && record.protocol == hw::Protocol::kInfiniband &&
      !record.trigger && record.errors == 0 && record.ext == 0 && record.codes.empty() &&
      !losses_[card].any() && interfaces_[card].type == kLinkTypeErf)
    return write_plain_packet(record, card);
  if (!record.is_packet()) return write_event(record);
  const protocol::FrontEnd& front_end = protocol::front_end(record.protocol);
  write_packet(record, {.link_type = front_end.link_type, .flags = flags_of(record, front_end)});
}

void Writer::copy(const Entry& entry) {
  if (!entry.record.is_packet()) return write_event(entry.record);
  write_packet(entry.record, {entry.link_type, entry.erf_type,
                              entry.flags | (entry.crc_bytes & 0xF) << pcapng::kFcsShift,
                              entry.markers, entry.own_comments});
}

[[gnu::flatten, gnu::noinline]] void Writer::write_packet(const Record& record,
                                                          const Origin& origin) {
  const std::uint32_t interface = interface_for({origin.link_type, card_of(record)});
  const bool odd_link = origin.link_type == kLinkTypeErf && record.kind == Kind::kLinkPacket &&
                        record.bytes.size() != protocol::info(protocol::Header::kLink).bytes;
  if (record.errors != 0 || record.ext != 0 || !record.codes.empty() || odd_link)
    write_note(record);

  OptionList options;
  if (record.trigger) options.add_comment(kTriggerComment);
  for (const std::string& marker : origin.markers) options.add_comment(marker);
  if (!origin.own_comments.empty()) options.add(kOptionOwnComments, origin.own_comments);
  const std::uint32_t flags = (origin.flags & ~(0xFFU << pcapng::kOurErrorsShift)) |
                              std::uint32_t{record.errors} << pcapng::kOurErrorsShift;
  if (flags != 0) options.add(pcapng::kOptionFlags, bytes_of(flags));
  const std::optional<std::uint64_t> lost = losses_[card_of(record)].take();
  if (lost) options.add(pcapng::kOptionDropCount, bytes_of(*lost));
  const Frame frame(record, origin.link_type, origin.erf_type);
  const std::size_t options_at = pcapng::kPacketFieldBytes + round_up(frame.stored(), 4U);
  std::uint8_t* const body =
      add_block(file_, pcapng::kEnhancedPacket, options_at + options.bytes().size());
  frame.store(store_packet_fields(body, interface, record.time_ns), omitted_,
              loss_counter_of(lost));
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

void Writer::write_event(const Record& record, bool is_restated) {
  const std::uint8_t card = card_of(record);
  losses_[card].add(record, frames_ != 0);
  // A reader takes the protocol of a link's state from the interfaces.
  if (record.kind == Kind::kLinkState && record.protocol != hw::Protocol{})
    interface_for({protocol::front_end(record.protocol).link_type, card});
  const local::Event event{record.time_ns,
                           static_cast<std::uint8_t>(record.kind),
                           static_cast<std::uint8_t>(record.dir | card << 1),
                           record.errors,
                           record.trigger,
                           static_cast<std::uint16_t>(record.link_state.pack()),
                           record.ext,
                           static_cast<std::uint8_t>(record.output.pack()),
                           record.gap.packets,
                           record.gap.others};
  store_little(
      add_local_block(file_, is_restated ? local::kRestatedEvent : local::kEvent, sizeof event),
      event);
}

PcapWriter::PcapWriter(OutputFile& file, std::uint32_t link_type, Omitted bits,
                       std::uint32_t crc_bytes)
    : file_(file), link_type_(link_type), crc_bytes_(crc_bytes), omitted_(bits) {
  if (crc_bytes != 0) link_type |= pcap::kHasFcs | crc_bytes / 2 << pcap::kFcsWordsShift;
  constexpr std::uint32_t kVersion24 = 4 << 16 | 2;
  constexpr std::uint32_t kSnapshotBytes = 256 << 10;
  const std::uint32_t reserved = bits != 0 ? pcap::kOmittedMark | bits : 0;
  store_little(
      file.append(pcap::kFileHeaderBytes).data(),
      std::array{pcap::kNanosecondMagic, kVersion24, 0U, reserved, kSnapshotBytes, link_type});
}

[[gnu::flatten]] void PcapWriter::copy(const Entry& entry) {
  if (!entry.record.is_packet()) return loss_.add(entry.record, has_frames_);
  has_frames_ = true;
  if (protocol::front_end(entry.record.protocol).needs_description) {
    throw InputError(fmt::format(
        "pcap has no room for the names of frame {}'s fields, so the trace needs pcapng",
        entry.frame));
  }
  if (entry.link_type != link_type_) {
    throw InputError(
        fmt::format("frame {} has a second link type, so the trace needs pcapng", entry.frame));
  }
  if (entry.crc_bytes != crc_bytes_) {
    throw InputError(fmt::format(
        "frame {} differs from the first in its FCS, so the trace needs pcapng", entry.frame));
  }
  if (entry.record.dir != 0 && !protocol::front_end(entry.record.protocol).frames_show_direction) {
    throw InputError(fmt::format(
        "pcap has no room for the direction of frame {}, so the trace needs pcapng", entry.frame));
  }
  const Frame frame(entry.record, link_type_, entry.erf_type);
  std::uint8_t* const header = file_.append(pcap::kRecordHeaderBytes + frame.stored()).data();
  store_little(header, static_cast<std::uint32_t>(entry.record.time_ns / kNsPerSecond));
  store_little(header + 4, static_cast<std::uint32_t>(entry.record.time_ns % kNsPerSecond));
  frame.store(header + 8, omitted_, loss_counter_of(loss_.take()));
}

}  // namespace ibscope::trace
