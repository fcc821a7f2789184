#include "container.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats.hpp"
#include "ibscope/protocol/crc.hpp"
#include "ibscope/protocol/front_end.hpp"

namespace ibscope::trace {
namespace {

std::string_view link_type_name(std::uint32_t link_type) {
  constexpr std::uint32_t kIpoib = 242;
  return link_type == kIpoib ? " (IPoIB)" : "";
}

// For an InfiniBand packet that was cut, though the file gives no longer length.
void take_length_from_lrh(Record& record) {
  const std::uint32_t sent =
      4 * protocol::read_field(record.bytes, protocol::kLrhPktlen) + protocol::kVcrcBytes;
  record.original_length = std::max(record.original_length, sent);
}

// A mirror cuts after whole words, where no packet ends, and leaves no good CRC.
bool looks_cut_by_a_mirror(const Record& record) {
  constexpr std::size_t kShortestCut = 32;
  return record.bytes.size() % 4 == 0 && record.bytes.size() >= kShortestCut &&
         (protocol::check_packet(record) & error_bit(hw::Error::kVcrc)) != 0;
}

std::uint8_t errors_in_flags(const Captured& frame) {
  if (frame.flags >> pcapng::kOurErrorsShift == 0) return 0;
  auto errors = static_cast<std::uint8_t>(frame.flags >> pcapng::kOurErrorsShift);
  if (frame.declared && errors != 0) return errors;
  errors = 0;
  for (std::size_t bit = 0; bit < pcapng::kErrors.size(); ++bit) {
    if ((frame.flags >> (pcapng::kErrorsShift + bit) & 1) != 0)
      errors |= error_bit(pcapng::kErrors[bit]);
  }
  return errors;
}

// The flag does not say what was wrong. If the bytes do not either, it was what ends a packet and
// is not stored: InfiniBand's end delimiter, or a frame's FCS.
std::uint8_t errors_of_a_flagged_packet(const Record& record) {
  const std::uint8_t shown =
      record.bytes.size() == record.original_length ? protocol::check_packet(record) : 0;
  return shown != 0
             ? shown
             : error_bit(record.carrier == Carrier::kNative ? hw::Error::kEbp : hw::Error::kVcrc);
}

bool is_outbound(const Captured& frame) {
  return (frame.flags & pcapng::kDirectionMask) == pcapng::kOutbound;
}

}  // namespace

bool Reader::Container::advance() {
  file_.skip(std::exchange(taken_, 0));
  return !file_.at_end();
}

Bytes bounded(InputFile& file, std::size_t count, std::string_view what) {
  constexpr std::uint32_t kLargestRecord = 16 << 20;
  if (count > kLargestRecord)
    file.fail(fmt::format("{} claims {} bytes; the limit is 16 MiB", what, count));
  return file.need(count, what);
}

Bytes Reader::Container::take(std::size_t count, std::string_view what) {
  const Bytes bytes = bounded(file_, count, what);
  taken_ = count;
  return bytes;
}

bool Reader::Container::is_known(std::uint32_t link_type) const {
  return link_type == kLinkTypeErf || link_type == kLinkTypeInfiniband ||
         protocol::front_end_with_link_type(link_type) != nullptr;
}

const protocol::FrontEnd* Reader::Container::owner_of(std::uint32_t link_type) {
  if (last_link_type_ != link_type) {
    last_owner_ = protocol::front_end_with_link_type(link_type);
    last_link_type_ = link_type;
  }
  return last_owner_;
}

[[gnu::noinline]] void Reader::Container::require_known(std::uint32_t link_type) const {
  if (is_known(link_type)) return;
  if (links_ == Links::kAll) {
    file_.fail(fmt::format("link type {}{} is neither InfiniBand nor one that carries RoCE",
                           link_type, link_type_name(link_type)));
  }
  std::string known = fmt::format("ERF ({}), InfiniBand ({})", kLinkTypeErf, kLinkTypeInfiniband);
  for (const protocol::FrontEnd* one : protocol::front_ends()) {
    if (one->link_type != kLinkTypeErf)
      known += fmt::format(", {} ({})", one->title, one->link_type);
  }
  file_.fail(fmt::format("link type {}{} cannot be replayed; it must be one of {}", link_type,
                         link_type_name(link_type), known));
}

[[gnu::flatten, gnu::noinline]] bool Reader::Container::read_frame(const Captured& frame,
                                                                   Entry& entry) {
  if (frame.link_type != kLinkTypeErf) {
    if (!frame.may_be_foreign && !is_known(frame.link_type)) require_known(frame.link_type);
    if (frame.link_type != kLinkTypeInfiniband) entry.link_type = frame.link_type;
    if (give_gap(frame, 0, entry.record)) return true;
    entry.frame = ++frames_;
    read_bare(frame, entry);
    return true;
  }
  const std::optional<ErfRecord> erf = ErfRecord::of(frame.bytes);
  if (!erf) {
    file_.fail(fmt::format("frame {} has {} bytes, too few for its ERF headers", frames_ + 1,
                           frame.bytes.size()));
  }
  if (erf->stamp() != 0) entry.record.time_ns = erf::to_ns(erf->stamp());
  if (give_gap(frame, erf->lost(), entry.record)) return true;
  ++frames_;
  return read_erf(frame, *erf, entry);
}

// Both counters may tell of the same loss, and pcapng's is the wider. On our interfaces, a count
// of 0 stands for an unknown number.
bool Reader::Container::give_gap(const Captured& frame, std::uint64_t erf_lost, Record& record) {
  if (std::exchange(gap_is_given_, false) || (erf_lost == 0 && !frame.dropped)) return false;
  const bool counts = frame.dropped && (frame.declared || *frame.dropped != 0);
  if (counts ? !frame.declared && !is_known(frame.link_type) : erf_lost == 0) return false;
  record.kind = Kind::kGap;
  record.gap.packets = counts ? frame.dropped.value_or(0) : erf_lost;
  gap_is_given_ = true;
  taken_ = 0;
  return true;
}

void Reader::Container::read_bare(const Captured& frame, Entry& entry) {
  Record& record = entry.record;
  record.bytes = frame.bytes;
  record.original_length =
      std::max(frame.original_length, static_cast<std::uint32_t>(frame.bytes.size()));
  bool has_direction = true;
  if (frame.link_type == kLinkTypeInfiniband) {
    if (looks_cut_by_a_mirror(record)) take_length_from_lrh(record);
  } else {
    entry.flags = frame.flags;
    record.carrier = Carrier::kOther;
    const protocol::FrontEnd* const owner = owner_of(frame.link_type);
    if (owner == nullptr) return;
    if (owner->read_captured == nullptr) return read_private(frame, record);
    entry.crc_bytes = frame.fcs_bytes;
    read_public(frame.link_type, frame.fcs_bytes, record);
    has_direction = (frame.flags & pcapng::kDirectionMask) != 0;
  }
  record.errors |= errors_in_flags(frame);
  metadata_.sides_in_flags |= static_cast<std::uint8_t>(frame.flags & pcapng::kDirectionMask);
  if (!has_direction) return;
  const bool is_recorded =
      frame.declared && (frame.flags & pcapng::kReceptionMask) == pcapng::kPromiscuous;
  record.dir = is_outbound(frame);
  if (!is_recorded) record.dir = sides_.direction_of(record);
}

// It gives the frame the direction that its addresses suggest.
void Reader::Container::read_public(std::uint32_t link_type, std::uint32_t crc_bytes,
                                    Record& record) {
  const protocol::FrontEnd& front_end = *owner_of(link_type);
  record.protocol = front_end.protocol;
  const protocol::Addresses addresses =
      front_end.read_captured(record, {link_type, crc_bytes, links_ == Links::kAll});
  record.dir = sides_.direction_by(addresses, record.is_roce());
}

// Anyone may use a private link type, so the frame must show that it is the front end's.
void Reader::Container::read_private(const Captured& frame, Record& record) {
  using protocol::Recognition;
  const protocol::FrontEnd& front_end = *owner_of(frame.link_type);
  record.description = frame.description;
  const Recognition found = front_end.recognise(record);
  if (found == Recognition::kOwn) {
    record.protocol = front_end.protocol;
    record.carrier = Carrier::kNative;
    if (front_end.needs_description) record.errors |= errors_in_flags(frame);
    if (!front_end.frames_show_direction) record.dir = is_outbound(frame);
  } else if (!frame.may_be_foreign ||
             (found == Recognition::kOtherVersion && (frame.declared || ours_))) {
    file_.fail(fmt::format("frame {} has link type {}, but is no {}", frames_, frame.link_type,
                           front_end.frame_format));
  }
}

bool Reader::Container::read_erf(const Captured& frame, const ErfRecord& erf, Entry& entry) {
  const std::uint8_t type = erf.type();
  if (type == erf::kMetadata || type == erf::kPadding) return false;
  entry.frame = frames_;
  Record& record = entry.record;
  // The record length may count padding that the file leaves out, so only wlen is trusted.
  record.original_length = erf.wire_length();
  if (type == erf::kLinkPacket) {
    record.kind = Kind::kLinkPacket;
    record.original_length =
        std::min(record.original_length, protocol::info(protocol::Header::kLink).bytes);
  }
  record.bytes = erf.packet(record.original_length);
  if (type != erf::kDataPacket && type != erf::kLinkPacket) {
    read_foreign_erf(erf, entry);
    if (record.is_foreign()) return true;
  } else if (type == erf::kDataPacket && erf.has(erf::kTruncated)) {
    take_length_from_lrh(record);
  }
  record.errors = errors_in_flags(frame);
  if (record.errors == 0 && erf.has(erf::kReceiveError))
    record.errors = errors_of_a_flagged_packet(record);
  record.dir = erf.has(erf::kOddInterface) || is_outbound(frame);
  if (!frame.declared && !ours_) record.dir = sides_.direction_of(record);
  // A declaration says more exactly what the flag stands for.
  if (erf.has(erf::kIncomplete) && !erf::is_incomplete(record.kind, frame.declared.value_or(0)))
    metadata_.omitted |= type == erf::kLinkPacket ? omitted::kLink : omitted::kLoss;
  return true;
}

void Reader::Container::read_foreign_erf(const ErfRecord& erf, Entry& entry) {
  const std::uint8_t type = erf.type();
  entry.erf_type = erf::is_ethernet(type) ? erf::kEthernet : type;
  entry.record.carrier = Carrier::kOther;
  if (erf::is_ethernet(type)) {
    read_public(kLinkTypeEthernet, 0, entry.record);
  } else if (type == erf::kIpv4 || type == erf::kIpv6) {
    read_public(kLinkTypeRawIp, 0, entry.record);
  } else if (links_ != Links::kAll) {
    file_.fail(
        fmt::format("frame {} has ERF type {}, which is not InfiniBand ({} or {}), Ethernet or IP",
                    frames_, type, erf::kDataPacket, erf::kLinkPacket));
  }
}

}  // namespace ibscope::trace
