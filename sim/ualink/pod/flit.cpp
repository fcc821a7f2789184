#include "ualink/pod/flit.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace ibscope::sim::pod {
namespace {

struct TlHeader {
  std::uint64_t address : upli::kAddr.bits;
  std::uint64_t command : upli::kCmd.bits;
  std::uint64_t is_valid : 1;
  std::uint64_t tag : upli::kTag.bits;
  std::uint64_t src : upli::kSrc.bits;
  std::uint64_t dst : upli::kDst.bits;
  std::uint64_t len : upli::kLen.bits;
  std::uint64_t attributes : upli::kAttr.bits;
  std::uint64_t status : upli::kStatus.bits;
  std::uint64_t vc : upli::kVc.bits;
  std::uint64_t channel : upli::kChannel.bits;
  std::uint64_t data_bytes : 11;
};
constexpr std::uint32_t kHeadersInAFlit = upli::kTlFlitBytes / sizeof(TlHeader);
static_assert(kHeadersInAFlit == 4);

std::uint32_t crc_of(const Flit& flit) {
  return static_cast<std::uint32_t>(crc32(0, bytes_of(flit).data(), offsetof(Flit, crc)));
}

// The shell has checked each value's range.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
TlHeader header_of(const Message& message) {
  return {message.address,
          message.command,
          1,
          message.tag,
          message.src,
          message.dst,
          message.bytes / 4U - 1,
          message.attributes,
          message.status,
          message.vc,
          static_cast<std::uint64_t>(message.channel),
          message.data.size()};
}
#pragma GCC diagnostic pop

Message message_of(const TlHeader& header) {
  return {.channel = static_cast<upli::Channel>(header.channel),
          .command = static_cast<std::uint8_t>(header.command),
          .attributes = static_cast<std::uint8_t>(header.attributes),
          .status = static_cast<std::uint8_t>(header.status),
          .vc = static_cast<std::uint8_t>(header.vc),
          .tag = static_cast<std::uint16_t>(header.tag),
          .src = static_cast<std::uint16_t>(header.src),
          .dst = static_cast<std::uint16_t>(header.dst),
          .bytes = static_cast<std::uint16_t>(4 * (header.len + 1)),
          .address = header.address,
          .data = std::vector<std::uint8_t>(header.data_bytes)};
}

}  // namespace

void Flit::seal() { crc = crc_of(*this); }

bool Flit::is_intact() const { return crc == crc_of(*this); }

void Flit::unpack(const std::function<void(Message&)>& take) const {
  for (std::uint32_t slot = 0; slot < used_slots;) {
    const auto headers = std::bit_cast<std::array<TlHeader, kHeadersInAFlit>>(slots[slot++]);
    for (const TlHeader& header : headers) {
      if (header.is_valid == 0) break;
      Message message = message_of(header);
      copy_bytes(bytes_of(slots).subspan(slot * sizeof slots[0], message.data.size()),
                 message.data.data());
      slot += message.data_beats();
      take(message);
    }
  }
}

bool Packer::add(const Message& message) {
  const bool needs_control = headers_ % kHeadersInAFlit == 0;
  if (flit_.used_slots + needs_control + message.data_beats() > Flit::kSlots) return false;
  if (needs_control) control_slot_ = flit_.used_slots++;
  const TlHeader header = header_of(message);
  std::memcpy(&flit_.slots[control_slot_][headers_++ % kHeadersInAFlit * sizeof header], &header,
              sizeof header);
  copy_bytes(message.data,
             writable_bytes_of(flit_.slots).data() + flit_.used_slots * sizeof flit_.slots[0]);
  flit_.used_slots += static_cast<std::uint16_t>(message.data_beats());
  return true;
}

}  // namespace ibscope::sim::pod
