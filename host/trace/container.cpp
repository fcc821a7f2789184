#include "container.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats.hpp"
#include "ibscope/protocol/packet.hpp"

namespace ibscope::trace {
namespace {

std::string_view link_type_name(std::uint32_t link_type) {
  switch (link_type) {
    case 1:
      return " (Ethernet)";
    case 101:
      return " (raw IP)";
    case 113:
    case 276:
      return " (Linux cooked)";
    case 242:
      return " (IPoIB)";
    default:
      return "";
  }
}

}  // namespace

bool Reader::Container::advance() {
  file_.skip(std::exchange(taken_, 0));
  return !file_.at_end();
}

Bytes Reader::Container::take(std::size_t count, std::string_view what) {
  if (count > kLargestRecord) {
    file_.fail(fmt::format("{} claims {} bytes; the limit is 16 MiB", what, count));
  }
  const Bytes bytes = file_.need(count, what);
  taken_ = count;
  return bytes;
}

void Reader::Container::require_infiniband(std::uint32_t link_type) const {
  if (link_type == kLinkTypeErf || link_type == kLinkTypeInfiniband) return;
  file_.fail(fmt::format("link type {}{} is not InfiniBand; it must be ERF ({}) or InfiniBand ({})",
                         link_type, link_type_name(link_type), kLinkTypeErf, kLinkTypeInfiniband));
}

bool Reader::Container::read_frame(std::uint32_t link_type, Bytes captured,
                                   std::uint32_t original_length, Entry& entry) {
  require_infiniband(link_type);
  ++frames_;
  if (link_type == kLinkTypeInfiniband) {
    entry.record.bytes = captured;
    entry.record.original_length =
        std::max(original_length, static_cast<std::uint32_t>(captured.size()));
  } else if (!read_erf(captured, entry.record)) {
    return false;
  }
  entry.frame = frames_;
  return true;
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
