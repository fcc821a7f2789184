// Makes a frame for the link of what a capture has kept of it.
#include <algorithm>

#include "ethernet/link.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::ethernet {
namespace {

// No adapter hands more than this to its host at once. A larger length is a damaged file's.
constexpr std::size_t kLongestSent = 256 << 10;

// Linux's cooked header has the sender's address. The receiver's is left as zeros.
void make_up_header(const trace::Entry& entry, std::vector<std::uint8_t>& bytes) {
  constexpr std::size_t kAddressBytes = kEthSrc.bits / 8;
  const Record& record = entry.record;
  bytes.assign(kEthBytes, 0);
  store_big(&bytes[kEthBytes - 2], record.network_type);
  const std::size_t sender_at = entry.link_type == kLinkTypeCooked ? 6 : 12;
  if (record.network_at != 0 && record.bytes.size() >= sender_at + kAddressBytes)
    std::ranges::copy(record.bytes.subspan(sender_at, kAddressBytes), &bytes[kEthSrc.bit / 8]);
}

bool hides_its_contents(const sim::Packet& frame) {
  Record record{.bytes = frame.bytes,
                .original_length = static_cast<std::uint32_t>(frame.bytes.size()),
                .protocol = hw::Protocol::kEthernet};
  protocol::front_end(record.protocol).read_captured(record, {kLinkType});
  return record.is_unwrapped;
}

}  // namespace

std::string_view prepare_frame(const trace::Entry& entry, sim::Packet& frame) {
  const Record& record = entry.record;
  std::size_t length = record.original_length - std::min(entry.crc_bytes, record.original_length);
  if (entry.crc_bytes != 0 && record.is_roce()) {
    // A frame that a mirror has cut has its length from its IP header, which counts no FCS.
    length =
        std::clamp<std::size_t>(protocol::Layout(record).end(), length, record.original_length);
  }
  Bytes kept = record.bytes.first(std::min(record.bytes.size(), length));
  frame.marked_bad = record.has(hw::Error::kVcrc);
  const std::size_t missing = std::min(length - kept.size(), kLongestSent);

  frame.bytes.clear();
  if (!record.has_link_header) {
    make_up_header(entry, frame.bytes);
    kept = kept.subspan(std::min<std::size_t>(record.network_at, kept.size()));
  }
  frame.bytes.insert(frame.bytes.end(), kept.begin(), kept.end());
  if (missing != 0) {
    frame.captured_bytes = static_cast<std::uint32_t>(std::max<std::size_t>(frame.bytes.size(), 1));
    frame.bytes.resize(frame.bytes.size() + missing);
    write_icrc(frame.bytes, frame.captured_bytes);
  }
  // A host captures its own frames before its adapter pads them. A true runt has been flagged.
  const std::size_t least = record.has(hw::Error::kLength) ? kShortestRecorded : kShortestFrame;
  frame.bytes.resize(std::max(frame.bytes.size(), least));

  static_assert(hw::kMaxPacketBytes == 9216);
  if (frame.bytes.size() > hw::kMaxPacketBytes)
    return "are longer than 9,216 bytes, as with segmentation offload, and are recorded up to "
           "there with error.length";
  if (hides_its_contents(frame))
    return "are in a tunnel or behind over two VLAN tags, so triggers and filters see only the "
           "outer headers";
  if (missing != 0) return "were cut in capture; zeros were sent in place of the rest";
  return record.has_link_header
             ? ""
             : "were captured without an Ethernet header, and were sent with one";
}

}  // namespace ibscope::ethernet
