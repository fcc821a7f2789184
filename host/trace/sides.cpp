#include "ibscope/trace/sides.hpp"

#include <algorithm>

#include "ibscope/protocol/packet.hpp"
#include "ibscope/protocol/roce.hpp"

namespace ibscope::trace {
namespace {

constexpr std::uint16_t kFirstMulticastLid = 0xC000;
constexpr std::uint16_t kAnyPortLid = 0xFFFF;

bool names_one_port(Bytes lid) {
  const auto number = load_big<std::uint16_t>(lid.data());
  return number != 0 && number < kFirstMulticastLid;
}

}  // namespace

std::optional<std::uint8_t> Sides::side_of(std::uint64_t port) {
  if (port == 0 || entry_for(port) >> 1 != port) return std::nullopt;
  return entry_for(port) & 1;
}

void Sides::note(std::uint64_t port, std::uint8_t side) {
  if (port == 0) return;
  entry_for(port) = port << 1 | side;
  sides_in_use_ |= static_cast<std::uint8_t>(1U << side);
}

std::uint8_t Sides::direction_by(const protocol::Addresses& addresses, bool is_decisive) {
  std::optional<std::uint8_t> side = is_decisive ? addresses.side : side_of(addresses.sender);
  if (!side) {
    const std::optional<std::uint8_t> other = side_of(addresses.receiver);
    side = other ? *other ^ 1 : addresses.side.value_or(sides_in_use_ == 1);
  }
  if (is_decisive) note(addresses.receiver, *side ^ 1);
  note(addresses.sender, *side);
  return *side;
}

[[gnu::noinline]] std::uint8_t Sides::infer(const Record& record) {
  using namespace protocol;
  Bytes from;
  Bytes to;
  bool is_unicast = true;
  if (record.is_roce()) {
    const Bytes both = roce_addresses(record);
    from = both.first(both.size() / 2);
    to = both.last(both.size() / 2);
  } else if (record.is_native(hw::Protocol::kInfiniband) &&
             record.bytes.size() >= info(Header::kLrh).bytes) {
    from = record.bytes.subspan(kLrhSlid.bit / 8, 2);
    to = record.bytes.subspan(kLrhDlid.bit / 8, 2);
    if (load_big<std::uint16_t>(to.data()) == kAnyPortLid) return infer_directed_route(record);
    is_unicast = names_one_port(from) && names_one_port(to);
  }
  // The addresses of a damaged packet may be anything.
  const bool is_evidence = is_unicast && record.errors == 0;
  if (std::ranges::equal(from, to)) return 0;
  if (address_bytes_ == 0 && is_evidence) {
    address_bytes_ = static_cast<std::uint8_t>(from.size());
    std::ranges::copy(from, first_sender_.begin());
    std::ranges::copy(to, first_receiver_.begin());
  }
  const auto is = [this](Bytes address, Bytes known) {
    return std::ranges::equal(address, known.first(address_bytes_));
  };
  if (is(from, first_sender_) || is(to, first_receiver_)) return 0;
  if (is(from, first_receiver_) || is(to, first_sender_)) {
    has_both_ways_ |= is_evidence;
    return 1;
  }
  return has_both_ways_ && std::ranges::lexicographical_compare(to, from);
}

// Such an SMP has no addresses, but a response goes the other way than the requests.
std::uint8_t Sides::infer_directed_route(const Record& record) {
  constexpr std::size_t kMethodAt = 3;
  constexpr std::uint8_t kResponse = 0x80;
  const Bytes mad = protocol::Layout(record).from(protocol::Header::kMad);
  if (mad.size() <= kMethodAt) return 0;
  const bool is_response = (mad[kMethodAt] & kResponse) != 0;
  has_directed_request_ |= !is_response;
  return is_response && has_directed_request_;
}

}  // namespace ibscope::trace
