#include <algorithm>

#include "fabric/lines.hpp"
#include "fabric/rates.hpp"
#include "fabric/sources.hpp"

namespace ibscope::fabric {
namespace {

// Old versions of OpenSM call every node a CA.
constexpr std::uint32_t kMostPortsOfCa = 4;

End take_listed_end(Fabric& fabric, Cursor& cursor) {
  cursor.expect("{");
  const bool is_switch = cursor.accept("SW");
  const bool is_router = !is_switch && cursor.accept("Rt");
  if (!is_switch && !is_router && !cursor.accept("CA")) cursor.lacks("SW, CA or Rt");
  const bool has_manager = cursor.accept("-SM");
  const auto field = [&cursor](std::string_view name, std::uint64_t most = UINT64_MAX) {
    cursor.expect(name);
    cursor.expect(":");
    return cursor.number(16, name, most);
  };
  const auto ports = static_cast<std::uint32_t>(field("Ports", kLastPort));
  const std::uint64_t system = field("SystemGUID");
  const std::uint32_t type = is_router                             ? IB_NODE_ROUTER
                             : is_switch || ports > kMostPortsOfCa ? IB_NODE_SWITCH
                                                                   : IB_NODE_CA;
  End end{fabric.add(field("NodeGUID"), type, ports)};
  Node& node = fabric.nodes[end.node];
  const std::uint64_t port_guid = field("PortGUID");
  node.info.set_guid(IB_NODE_SYSTEM_GUID_F, system);
  // They write some IDs shifted up, or with their bytes turned round.
  const auto vendor = static_cast<std::uint32_t>(field("VenID", UINT32_MAX));
  const auto device = static_cast<std::uint32_t>(field("DevID", UINT32_MAX));
  if (vendor >> 24 == 0) node.info.set(IB_NODE_VENDORID_F, vendor);
  if (device != 0 || !node.info.get(IB_NODE_DEVID_F))
    node.info.set(IB_NODE_DEVID_F, device > UINT16_MAX ? device >> 16 : device);
  field("Rev");
  cursor.expect("{");
  node.description = cursor.until("} LID:");
  const std::uint32_t lid = cursor.small(16, "a LID", UINT16_MAX);
  end.port = static_cast<std::uint32_t>(field("PN", ports));
  cursor.expect("}");
  const End addressed{end.node, node.is_switch ? 0 : end.port};
  fabric.at(addressed).guid = port_guid;
  fabric.at(addressed).info.set(IB_PORT_LID_F, lid);
  if (has_manager) fabric.origin = addressed;
  return end;
}

}  // namespace

Fabric parse_subnet_list(const std::string& file, std::string_view text) {
  constexpr std::array<std::string_view, 4> kStates{"DWN", "INI", "ARM", "ACT"};
  Fabric fabric;
  for_each_line(file, text, [&](std::string_view line, std::size_t) {
    if (line.starts_with('#')) return;
    Cursor cursor(line);
    const End one = take_listed_end(fabric, cursor);
    const End other = take_listed_end(fabric, cursor);
    link_once(fabric, one, other);
    std::string_view width;
    std::string_view speed;
    for (const std::string_view word : words_of(cursor.rest)) {
      if (word.starts_with("PHY=")) width = word.substr(4);
      if (word.starts_with("SPD=")) speed = word.substr(4);
      const auto* const state = std::ranges::find(kStates, word.substr(word.find('=') + 1));
      if (word.starts_with("LOG=") && state != kStates.end())
        fabric.at(one).info.set(IB_PORT_STATE_F,
                                kPortDown + static_cast<std::uint32_t>(state - kStates.begin()));
    }
    set_rate(fabric, one, Rate::named(width, speed));
  });
  return fabric;
}

}  // namespace ibscope::fabric
