#include "analysis/infiniband/faults.hpp"

#include <fmt/core.h>

#include "ibscope/protocol/crc.hpp"
#include "ibscope/text.hpp"

namespace ibscope::infiniband {
namespace {

// Both values are in the order of the wire, as the fields and the bytes show them.
template <typename Crc>
analysis::Fault wrong_crc(std::string_view name, Bytes packet, std::size_t end, Crc right) {
  const Bytes sent = packet.subspan(end - sizeof right, sizeof right);
  return {fmt::format("its {} is 0x{}, but its bytes give 0x{}", name, to_hex(sent),
                      to_hex(bytes_of(right))),
          static_cast<std::uint32_t>(end - sizeof right), static_cast<std::uint32_t>(end)};
}

analysis::Fault wrong_icrc(const protocol::Subject& subject) {
  using namespace protocol;
  const Bytes bytes = subject.record.bytes;
  const Layout& layout = subject.layout;
  if (!read({Source::kInvariantCrc, {}, 0, 8 * kIcrcBytes}, subject)) return {"its ICRC is wrong"};
  return subject.record.is_roce()
             ? wrong_crc("ICRC", bytes, layout.end(),
                         roce_icrc(subject.record, layout, layout.end()))
             : wrong_crc("ICRC", bytes, bytes.size() - kVcrcBytes, invariant_crc(bytes, layout));
}

analysis::Fault wrong_variant_crc(std::string_view name, const Record& record) {
  const Bytes bytes = record.bytes;
  if (bytes.size() < std::max(record.original_length, protocol::kVcrcBytes))
    return {fmt::format("its {} is wrong", name)};
  return wrong_crc(name, bytes, bytes.size(),
                   protocol::variant_crc(bytes.first(bytes.size() - protocol::kVcrcBytes)));
}

analysis::Fault wrong_length(const protocol::Subject& subject) {
  using namespace protocol;
  const std::uint32_t length = subject.record.original_length;
  if (subject.record.kind == Kind::kLinkPacket)
    return {fmt::format("it has {} bytes, and a link packet has {}", length,
                        info(Header::kLink).bytes)};
  const std::uint32_t said = 4 * read_field(subject.record.bytes, kLrhPktlen) + kVcrcBytes;
  if (said == length || subject.record.bytes.size() < info(Header::kLrh).bytes)
    return {fmt::format("its {} bytes are too few for its headers, or it was cut", length)};
  return {fmt::format("it has {} bytes, but its LRH says {}", length, said), kLrhPktlen.bit / 8U,
          divide_up<std::uint32_t>(kLrhPktlen.bit + kLrhPktlen.bits, 8)};
}

}  // namespace

analysis::Fault explain_error(const protocol::Subject& subject, hw::Error error) {
  using enum hw::Error;
  if (error == kIcrc) return wrong_icrc(subject);
  if (subject.record.carrier != Carrier::kNative) return {};
  switch (error) {
    case kCode:
      return {"the bits on a lane were no valid code"};
    case kDisparity:
      return {"a code had the wrong running disparity"};
    case kDelimiter:
      return {"a start or end delimiter was missing or out of place"};
    case kEbp:
      return {"its sender ended it with EBP, which marks it as bad"};
    case kLength:
      return wrong_length(subject);
    default:
      return wrong_variant_crc(error == kVcrc ? "VCRC" : "LPCRC", subject.record);
  }
}

}  // namespace ibscope::infiniband
