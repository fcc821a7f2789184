#include "analysis/packet.hpp"

#include <xxhash.h>

#include <algorithm>

namespace ibscope::analysis {
namespace {

using namespace protocol;

// An opcode's name says it all, as in "rc.rdma_write_first".
Role role_named(std::string_view name) {
  const auto has = [name](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  const std::string_view service = name.substr(0, name.find('.'));
  // The longest that fits, since "atomic_write" has "write" in it.
  const auto* const operation = std::ranges::max_element(
      kOperationNames, {}, [&has](std::string_view one) { return has(one) ? one.size() : 0; });
  return {static_cast<Service>(std::ranges::find(kServiceNames, service) - kServiceNames.begin()),
          static_cast<Operation>(operation - kOperationNames.begin()),
          !has("_middle") && !has("_last"), !has("_first") && !has("_middle")};
}

const std::array<Role, kOpcodes.size()> kRoles = [] {
  std::array<Role, kOpcodes.size()> roles{};
  for (std::size_t i = 0; i < roles.size(); ++i) {
    // The top three bits of an unknown opcode may still name a service.
    const std::string_view first_of_service = kOpcodes[i & 0xE0].name;
    roles[i] =
        !kOpcodes[i].name.empty()
            ? role_named(kOpcodes[i].name)
            : Role{first_of_service.empty() ? Service::kRc : role_named(first_of_service).service,
                   Operation::kUnknown};
  }
  return roles;
}();

bool has_whole_headers(const Layout& layout) {
  if (!layout.has(Header::kBth)) return false;
  // All of them come before the payload.
  if (layout.from(Header::kBth).size() >=
      layout.offset(Header::kPayload) - layout.offset(Header::kBth))
    return true;
  return std::ranges::none_of(
      std::array{Header::kBth, Header::kRdeth, Header::kDeth, Header::kAeth}, [&](Header header) {
        return layout.has(header) && layout.from(header).size() < info(header).bytes;
      });
}

// It fills the result in place: a copy would have to wait for the small stores before it.
std::optional<Packet> with_endpoints(const Subject& subject, std::uint32_t opcode) {
  std::optional<Packet> found(std::in_place, subject, kOpcodes[opcode], kRoles[opcode]);
  Packet& packet = *found;
  if (subject.record.is_roce()) {
    const Bytes both = roce_addresses(subject.record);
    packet.src.address = Address::of(both.first(both.size() / 2));
    packet.dst.address = Address::of(both.last(both.size() / 2));
  } else {
    packet.src.address = Address::lid(packet.read(kLrhSlid));
    packet.dst.address = Address::lid(packet.read(kLrhDlid));
  }
  packet.dst.qp = packet.has(Header::kRdeth) ? packet.read(kRdethEecnxt) : packet.read(kBthDestqp);
  if (packet.role.service == Service::kUd) packet.src.qp = packet.read(kDethSrcqp);
  return found;
}

[[gnu::flatten]] std::optional<Packet> packet_with_bth(const Subject& subject, bool wants_cnp) {
  const std::uint32_t opcode = read_field(subject.layout.from(Header::kBth), kBthOpcode);
  if (!has_whole_headers(subject.layout) || is_cnp(opcode) != wants_cnp) return std::nullopt;
  return with_endpoints(subject, opcode);
}

}  // namespace

std::optional<Packet> Packet::of(const Subject& subject) { return packet_with_bth(subject, false); }

std::optional<Packet> Packet::of_cnp(const Subject& subject) {
  return packet_with_bth(subject, true);
}

// Of a datagram, whose PSN may stand still, it takes in enough for a MAD's header and segment
// number. The other bytes of the BTH change with congestion, or in a retry.
[[gnu::flatten]] std::uint64_t Packet::digest() const {
  constexpr std::size_t kPayloadBytes = 40;
  const Layout& layout = subject.layout;
  const Bytes bth = layout.from(Header::kBth);
  const Bytes rest = bth.subspan(info(Header::kBth).bytes);
  const std::size_t wanted = layout.offset(Header::kPayload) - layout.offset(Header::kBth) -
                             info(Header::kBth).bytes +
                             std::min<std::size_t>(layout.payload_bytes(), kPayloadBytes);
  const std::array<std::uint64_t, 4> numbers{
      src.address.low ^ src.address.high, dst.address.low ^ dst.address.high,
      std::uint64_t{read_field(bth, kBthDestqp)} << 32 | read_field(bth, kBthOpcode) << 24 | psn(),
      layout.payload_bytes()};
  return XXH3_64bits(numbers.data(), sizeof(numbers)) ^
         XXH3_64bits(rest.data(), std::min(rest.size(), wanted));
}

std::uint64_t number_of(std::string_view field, const Subject& subject) {
  return static_cast<std::uint64_t>(value_of(*find_field(field), subject).value_or(0));
}

Bytes bytes_named(std::string_view field, const Subject& subject) {
  return bytes_of_field(*find_field(field), subject);
}

std::string_view nak_name(std::uint32_t code) {
  constexpr std::array<std::string_view, 5> kNames{
      "sequence error", "invalid request", "remote access error", "remote operational error",
      "invalid RD request"};
  return code < kNames.size() ? kNames[code] : "unknown NAK";
}

}  // namespace ibscope::analysis
