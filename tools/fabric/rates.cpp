#include "fabric/rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

// Where PortInfo has LinkSpeedExtActive2.
constexpr std::size_t kExtended2Byte = 56;
constexpr unsigned kActive2Shift = 5;

// What ibnetdiscover prints for a code that it has no name for.
constexpr std::string_view kNamelessWidth = "??";
constexpr std::string_view kNamelessSpeed = "???";

template <typename Table, typename Predicate>
const typename Table::value_type* last_where(const Table& table, Predicate holds) {
  const auto found = std::find_if(table.rbegin(), table.rend(), holds);
  return found == table.rend() ? nullptr : &*found;
}

std::uint32_t extended(const Fabric& fabric, End end, MAD_FIELDS field) {
  const auto able = fabric.nodes[end.node].addressed(end.port).info.get(IB_PORT_CAPMASK_F);
  return (able.value_or(kHasExtendedSpeeds) & kHasExtendedSpeeds) != 0
             ? fabric.at(end).info.get(field).value_or(0)
             : 0;
}

// Linux and rdma-core read the two bits of LinkSpeedExtActive2 in different ways, so that either
// bit means XDR to one of them. Neither has another speed there.
std::uint32_t active_extended_code(const Fabric& fabric, End end) {
  const Attribute& own = fabric.nodes[end.node].addressed(end.port).info;
  const bool has_second_field =
      (own.get(IB_PORT_CAPMASK_F).value_or(UINT32_MAX) & kHasMoreCapabilities) != 0 &&
      (own.get(IB_PORT_CAPMASK2_F).value_or(UINT32_MAX) & kHasExtendedSpeeds2) != 0;
  const std::uint32_t second = fabric.at(end).info.data()[kExtended2Byte] >> kActive2Shift & 3U;
  if (!has_second_field || second == 0)
    return extended(fabric, end, IB_PORT_LINK_SPEED_EXT_ACTIVE_F);
  return std::max(second, 2U) * kFirstExtendedCode2;
}

Rate own_rate(const Fabric& fabric, End end) {
  const Port& port = fabric.at(end);
  // The other fields of a port that is down mean nothing.
  if (port.info.get(IB_PORT_STATE_F) == kPortDown) return {};
  const std::uint32_t width = port.info.get(IB_PORT_LINK_WIDTH_ACTIVE_F).value_or(0);
  const std::uint32_t speed = port.info.get(IB_PORT_LINK_SPEED_ACTIVE_F).value_or(0);
  const std::uint32_t faster = active_extended_code(fabric, end);
  Rate rate{last_where(kWidths, [&](const Width& one) { return one.code == width; }),
            last_where(kSpeeds, [&](const Speed& one) {
              return one.extended_code == faster &&
                     (faster != 0 || (one.code == speed && one.is_fdr10 == port.is_fdr10));
            })};
  const auto& names = fabric.nodes[end.node].rate_names;
  if (const auto found = names.find(end.port); found != names.end()) rate.unknown = found->second;
  if (rate.width == nullptr && width != 0) rate.unknown.width = kNamelessWidth;
  if (rate.speed == nullptr && (speed | faster) != 0) rate.unknown.speed = kNamelessSpeed;
  return rate;
}

std::string kept_name(std::string_view word) {
  constexpr std::size_t kLongestName = 32;
  return printable(word.substr(0, kLongestName));
}

}  // namespace

Rate Rate::named(std::string_view width, std::string_view speed) {
  // ibnetdiscover prints that for a port that has not answered.
  if (width == kNamelessWidth && speed == kNamelessSpeed) return {};
  Rate rate{width_named(width), speed_named(speed)};
  if (rate.width == nullptr && width != "?x") rate.unknown.width = lower_case(kept_name(width));
  if (rate.speed == nullptr && speed != "?") rate.unknown.speed = kept_name(speed);
  return rate;
}

std::optional<Rate> Rate::parse(std::string_view word) {
  const std::size_t digits = word.find_first_not_of("0123456789");
  if (word.starts_with(kNamelessWidth) || word.starts_with("?x"))
    return named(word.substr(0, 2), word.substr(2));
  if (digits == 0 || digits == std::string_view::npos || word[0] == '0' ||
      (word[digits] != 'x' && word[digits] != 'X'))
    return std::nullopt;
  return named(word.substr(0, digits + 1), word.substr(digits + 1));
}

std::string Rate::width_name() const {
  return width != nullptr ? fmt::format("{}x", width->lanes) : unknown.width;
}

std::string Rate::speed_name() const {
  return speed != nullptr ? std::string(speed->name) : unknown.speed;
}

std::optional<std::uint32_t> Rate::lanes() const {
  if (width != nullptr) return width->lanes;
  std::uint32_t count = 0;
  std::from_chars(unknown.width.data(), unknown.width.data() + unknown.width.size(), count);
  return count != 0 ? std::optional(count) : std::nullopt;
}

std::string Rate::text() const {
  const std::string wide = width_name();
  const std::string fast = speed_name();
  return (wide.empty() ? "?x" : wide) + (fast.empty() ? "?" : fast);
}

bool Rate::differs_from(const Rate& other) const {
  const auto differ = [](const std::string& a, const std::string& b) {
    return !a.empty() && !b.empty() && lower_case(a) != lower_case(b);
  };
  return differ(width_name(), other.width_name()) || differ(speed_name(), other.speed_name());
}

const Width* width_named(std::string_view text) {
  return last_where(kWidths, [word = lower_case(text)](const Width& one) {
    return word == fmt::format("{}x", one.lanes);
  });
}

const Speed* speed_named(std::string_view text) {
  return last_where(kSpeeds, [word = lower_case(text)](const Speed& one) {
    return word == lower_case(one.name) || word == one.gbps || word == fmt::format("{}g", one.gbps);
  });
}

Rate rate_of(const Fabric& fabric, End end) {
  Rate rate = own_rate(fabric, end);
  const auto& remote = fabric.at(end).remote;
  if (!remote || (rate.width != nullptr && rate.speed != nullptr)) return rate;
  const Rate far = own_rate(fabric, *remote);
  if (rate.width == nullptr) rate.width = far.width;
  if (rate.speed == nullptr) rate.speed = far.speed;
  if (rate.unknown.width.empty()) rate.unknown.width = far.unknown.width;
  if (rate.unknown.speed.empty()) rate.unknown.speed = far.unknown.speed;
  return rate;
}

void set_rate(Fabric& fabric, End end, const Rate& rate) {
  Port& port = fabric.at(end);
  if (!rate.unknown.width.empty() || !rate.unknown.speed.empty())
    fabric.nodes[end.node].rate_names[end.port] = rate.unknown;
  if (rate.width != nullptr) port.info.set(IB_PORT_LINK_WIDTH_ACTIVE_F, rate.width->code);
  if (rate.speed == nullptr) return;
  const std::uint32_t second = rate.speed->extended_code / kFirstExtendedCode2;
  port.info.set(IB_PORT_LINK_SPEED_ACTIVE_F, rate.speed->code)
      .set(IB_PORT_LINK_SPEED_EXT_ACTIVE_F, rate.speed->extended_code % kFirstExtendedCode2)
      .set_byte(kExtended2Byte, static_cast<std::uint8_t>(second << kActive2Shift));
  port.is_fdr10 = rate.speed->is_fdr10;
}

Rate best_rate(const Fabric& fabric, End one, End other) {
  const auto both = [&](MAD_FIELDS field) {
    return fabric.at(one).info.get(field).value_or(0) &
           fabric.at(other).info.get(field).value_or(0);
  };
  const std::uint32_t widths = both(IB_PORT_LINK_WIDTH_SUPPORTED_F);
  const std::uint32_t speeds = both(IB_PORT_LINK_SPEED_SUPPORTED_F);
  const std::uint32_t faster = extended(fabric, one, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F) &
                               extended(fabric, other, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F);
  return {last_where(kWidths, [&](const Width& width) { return (width.code & widths) != 0; }),
          last_where(kSpeeds, [&](const Speed& speed) {
            return speed.extended_code != 0 ? (speed.extended_code & faster) != 0
                                            : !speed.is_fdr10 && (speed.code & speeds) != 0;
          })};
}

}  // namespace ibscope::fabric
