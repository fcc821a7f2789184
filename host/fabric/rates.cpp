#include "fabric/rates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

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

Rate own_rate(const Fabric& fabric, End end) {
  const Port& port = fabric.at(end);
  // The other fields of a port that is down mean nothing.
  if (port.info.get(IB_PORT_STATE_F) == kPortDown) return {};
  const auto width = port.info.get(IB_PORT_LINK_WIDTH_ACTIVE_F);
  const auto speed = port.info.get(IB_PORT_LINK_SPEED_ACTIVE_F);
  const std::uint32_t faster = extended(fabric, end, IB_PORT_LINK_SPEED_EXT_ACTIVE_F);
  return {last_where(kWidths, [&](const Width& one) { return one.code == width; }),
          last_where(kSpeeds, [&](const Speed& one) {
            return one.extended_code == faster &&
                   (faster != 0 || (one.code == speed && one.is_fdr10 == port.is_fdr10));
          })};
}

}  // namespace

std::string Rate::text() const {
  return fmt::format("{}x{}", width != nullptr ? fmt::to_string(width->lanes) : "?",
                     speed != nullptr ? speed->name : "?");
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
  const Rate own = own_rate(fabric, end);
  const auto& remote = fabric.at(end).remote;
  return own == Rate() && remote ? own_rate(fabric, *remote) : own;
}

void set_rate(Fabric& fabric, End end, Rate rate) {
  Port& port = fabric.at(end);
  if (rate.width != nullptr) port.info.set(IB_PORT_LINK_WIDTH_ACTIVE_F, rate.width->code);
  if (rate.speed == nullptr) return;
  port.info.set(IB_PORT_LINK_SPEED_ACTIVE_F, rate.speed->code)
      .set(IB_PORT_LINK_SPEED_EXT_ACTIVE_F, rate.speed->extended_code);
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
