#include "analysis/endpoint.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "ibscope/error.hpp"
#include "ibscope/protocol/fields.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {
namespace {

std::uint32_t parse_sized(std::string_view text, std::uint32_t bits, std::string_view what) {
  const std::uint64_t value = parse_number(text);
  if (value >> bits != 0)
    throw InputError(
        fmt::format("{} is too large for {}, which has {} bits", in_quotes(text), what, bits));
  return static_cast<std::uint32_t>(value);
}

Address parse_address(std::string_view text) {
  if (text.find_first_of(".:") == std::string_view::npos)
    return Address::lid(parse_sized(text, protocol::kLrhDlid.bits, "a LID"));
  std::array<std::uint8_t, 16> bytes{};
  const std::string name(text);
  if (inet_pton(AF_INET, name.c_str(), bytes.data()) == 1)
    return Address::of(Bytes(bytes).first(4));
  if (inet_pton(AF_INET6, name.c_str(), bytes.data()) == 1) return Address::of(bytes);
  throw InputError(fmt::format("{} is no LID, IP address or GID", in_quotes(text)));
}

}  // namespace

void Address::append_to(TextBuffer& text) const {
  using enum protocol::Format;
  if (type == Type::kAny) return;
  protocol::append_number(text,
                          type == Type::kGid    ? kGid
                          : type == Type::kIpv4 ? kIpv4
                                                : kInteger,
                          protocol::Value{high} << 64 | low);
}

std::string Address::text() const {
  TextBuffer text;
  append_to(text);
  return text.str();
}

Endpoint Endpoint::parse(std::string_view text) {
  const auto parts = split(text, '/');
  if (parts.size() > 2 || (parts.size() == 1 && text.find_first_of(".:") != std::string_view::npos))
    throw InputError(fmt::format("{} is not ADDRESS/QP or QP", in_quotes(text)));
  return {parts.size() == 2 ? parse_address(parts[0]) : Address(),
          parse_sized(parts.back(), protocol::kBthDestqp.bits, "a QP")};
}

void Endpoint::append_to(TextBuffer& text) const {
  address.append_to(text);
  if (!qp) return;
  if (address.type != Address::Type::kAny) text.add('/');
  text.add(Hex{*qp});
}

std::string Endpoint::text() const {
  TextBuffer text;
  append_to(text);
  return text.str();
}

}  // namespace ibscope::analysis
