#include "analysis/packet.hpp"

#include <algorithm>

#include "ibscope/protocol/roce.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

// An opcode's name says it all, as in "rc.rdma_write_first".
Role role_named(std::string_view name) {
  const auto has = [name](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  const std::string_view service = name.substr(0, name.find('.'));
  return {
      static_cast<Service>(std::ranges::find(kServiceNames, service) - kServiceNames.begin()),
      static_cast<Operation>(std::ranges::find_if(kOperationNames, has) - kOperationNames.begin()),
      !has("_middle") && !has("_last"), !has("_first") && !has("_middle")};
}

const std::array<Role, kOpcodes.size()> kRoles = [] {
  std::array<Role, kOpcodes.size()> roles{};
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (!kOpcodes[i].name.empty()) roles[i] = role_named(kOpcodes[i].name);
  }
  return roles;
}();

}  // namespace

std::optional<Packet> Packet::of(const Subject& subject) {
  const Layout& layout = subject.layout;
  if (!layout.has(Header::kBth) || subject.record.bytes.size() < layout.offset(Header::kPayload))
    return std::nullopt;
  const std::uint32_t opcode = read_field(layout.from(Header::kBth), kBthOpcode);
  if (kOpcodes[opcode].name.empty()) return std::nullopt;
  Packet packet{subject, kOpcodes[opcode], kRoles[opcode]};
  if (const Bytes both = roce_addresses(subject.record); !both.empty()) {
    packet.src.address = Address::of(both.first(both.size() / 2));
    packet.dst.address = Address::of(both.last(both.size() / 2));
  } else {
    packet.src.address = Address::lid(packet.read(kLrhSlid));
    packet.dst.address = Address::lid(packet.read(kLrhDlid));
  }
  packet.dst.qp = packet.read(packet.has(Header::kRdeth) ? kRdethEecnxt : kBthDestqp);
  if (packet.role.service == Service::kUd) packet.src.qp = packet.read(kDethSrcqp);
  return packet;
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
