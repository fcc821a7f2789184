#include "container.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats.hpp"
#include "ibscope/protocol/packet.hpp"
#include "ibscope/protocol/roce.hpp"
#include "ibscope/protocol/upli.hpp"

namespace ibscope::trace {
namespace {

std::string_view link_type_name(std::uint32_t link_type) {
  switch (link_type) {
    case kLinkTypeEthernet:
      return " (Ethernet)";
    case kLinkTypeRawIp:
      return " (raw IP)";
    case kLinkTypeCooked:
    case kLinkTypeCooked2:
      return " (Linux cooked)";
    case kLinkTypeUpli:
      return " (UPLI)";
    case 242:
      return " (IPoIB)";
    default:
      return "";
  }
}

bool may_carry_roce(std::uint32_t link_type) {
  return link_type == kLinkTypeEthernet || link_type == kLinkTypeRawIp ||
         link_type == kLinkTypeCooked || link_type == kLinkTypeCooked2;
}

void read_network_frame(std::uint32_t link_type, Record& record) {
  const auto after_header = [&record](std::uint32_t type_at, std::size_t bytes) {
    const auto type =
        static_cast<std::uint16_t>(protocol::read_bits(record.bytes, 8 * type_at, 16));
    protocol::find_roce(record, type, bytes);
  };
  if (link_type == kLinkTypeEthernet) return after_header(12, 14);
  if (link_type == kLinkTypeCooked) return after_header(14, 16);
  if (link_type == kLinkTypeCooked2) return after_header(0, 20);
  const bool is_ipv6 = protocol::read_bits(record.bytes, 0, 4) == 6;
  protocol::find_roce(record, is_ipv6 ? protocol::kEtherIpv6 : protocol::kEtherIpv4, 0);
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

void Reader::Container::require_known(std::uint32_t link_type) const {
  if (link_type == kLinkTypeErf || link_type == kLinkTypeInfiniband) return;
  if (link_type == kLinkTypeUpli && links_ != Links::kInfiniband) return;
  if (links_ == Links::kAll) {
    if (may_carry_roce(link_type)) return;
    file_.fail(fmt::format("link type {}{} is neither InfiniBand nor one that carries RoCE",
                           link_type, link_type_name(link_type)));
  }
  file_.fail(fmt::format("link type {}{} is not InfiniBand; it must be ERF ({}) or InfiniBand ({})",
                         link_type, link_type_name(link_type), kLinkTypeErf, kLinkTypeInfiniband));
}

bool Reader::Container::read_frame(std::uint32_t link_type, Bytes captured,
                                   std::uint32_t original_length, Entry& entry) {
  require_known(link_type);
  ++frames_;
  if (link_type != kLinkTypeErf) {
    entry.record.bytes = captured;
    entry.record.original_length =
        std::max(original_length, static_cast<std::uint32_t>(captured.size()));
    if (link_type != kLinkTypeInfiniband) entry.link_type = link_type;
    if (link_type == kLinkTypeUpli) read_upli(entry.record);
    if (may_carry_roce(link_type)) read_network_frame(link_type, entry.record);
  } else if (!read_erf(captured, entry.record)) {
    return false;
  }
  entry.frame = frames_;
  return true;
}

// Anyone may use that link type, so the frame must show that it is ours.
void Reader::Container::read_upli(Record& record) const {
  const upli::Frame frame(record.bytes);
  if (frame.get(upli::kVersion) != upli::kFrameVersion ||
      (record.original_length != upli::kFrameBytes &&
       record.original_length != upli::kFrameBytes + upli::kDataBytes)) {
    file_.fail(fmt::format("frame {} has link type {}, but is no UPLI frame of version {}", frames_,
                           kLinkTypeUpli, upli::kFrameVersion));
  }
  upli::classify(record);
}

bool Reader::Container::read_erf(Bytes captured, Record& record) const {
  std::size_t start = erf::kHeaderBytes;
  bool more = captured.size() >= start && (captured[erf::kTypeAt] & erf::kMoreExtensions) != 0;
  for (; more; start += erf::kExtensionBytes) {
    more = start < captured.size() && (captured[start] & erf::kMoreExtensions) != 0;
  }
  if (captured.size() < start) {
    file_.fail(fmt::format("frame {} has {} bytes, too few for its ERF headers", frames_,
                           captured.size()));
  }
  const unsigned type = captured[erf::kTypeAt] & ~unsigned{erf::kMoreExtensions};
  if (type == erf::kMetadata || type == erf::kPadding) return false;
  if (type != erf::kDataPacket && type != erf::kLinkPacket) {
    file_.fail(fmt::format("frame {} has ERF type {}, which is not InfiniBand ({} or {})", frames_,
                           type, erf::kDataPacket, erf::kLinkPacket));
  }
  record.kind = type == erf::kLinkPacket ? Kind::kLinkPacket : Kind::kDataPacket;
  record.dir = captured[erf::kFlagsAt] & 1;
  // The record length may count padding that the file leaves out, so only wlen is trusted.
  record.original_length = load_big<std::uint16_t>(&captured[erf::kWireLengthAt]);
  if (type == erf::kLinkPacket) {
    record.original_length =
        std::min(record.original_length, protocol::info(protocol::Header::kLink).bytes);
  }
  record.bytes = captured.subspan(
      start, std::min<std::size_t>(record.original_length, captured.size() - start));
  if (const auto stamp = load_little<std::uint64_t>(captured.data()); stamp != 0) {
    record.time_ns = erf::to_ns(stamp);
  }
  return true;
}

}  // namespace ibscope::trace
