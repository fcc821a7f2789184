// The list of ibnetdiscover -p. Each line is a port, with the other end of its link if it has one:
//   CA  1 1 0x0000000000000011 4x NDR - SW  3 1 0x0000000000000100 ( 'host1' - 'leaf1' )
//   SW  3 2 0x0000000000000100 4x SDR                                'leaf1'

#include <fmt/core.h>

#include <algorithm>

#include "fabric/lines.hpp"
#include "fabric/rates.hpp"
#include "fabric/sources.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

struct ListedPort {
  std::uint32_t type = 0;
  std::uint32_t lid = 0;
  std::uint32_t number = 0;
  std::uint64_t guid = 0;  // All ports of a switch have the same
  std::string_view description;
};

struct PortLine {
  std::size_t line = 0;
  ListedPort own;
  std::optional<ListedPort> remote;
  std::string_view width, speed;
};

ListedPort take_listed_port(Cursor& cursor) {
  ListedPort port;
  port.type = cursor.accept("SW")   ? IB_NODE_SWITCH
              : cursor.accept("CA") ? IB_NODE_CA
              : cursor.accept("RT") ? IB_NODE_ROUTER
                                    : 0;
  if (port.type == 0) cursor.lacks("SW, CA or RT, as in the list of ibnetdiscover -p");
  port.lid = cursor.small(10, "a LID", UINT16_MAX);
  port.number = cursor.small(10, "a port", kLastPort);
  if (port.number == 0) throw InputError("ports count from 1");
  port.guid = cursor.number(16, "a GUID");
  return port;
}

PortLine parse_port_line(std::string_view text, std::size_t number) {
  Cursor cursor(text);
  PortLine line{number, take_listed_port(cursor)};
  const std::string_view middle = cursor.until("'");
  const std::size_t dash = middle.find(" - ");
  const auto rate = words_of(middle.substr(0, dash));
  if (rate.size() < 2) Cursor(middle).lacks("a width and a speed");
  line.width = rate[0];
  line.speed = rate[1];
  if (dash != std::string_view::npos) {
    Cursor far(middle.substr(dash + 3));
    line.remote = take_listed_port(far);
    line.own.description = cursor.until("' - '");
  }
  // A description may have quotes of its own.
  const std::size_t last = cursor.rest.rfind('\'');
  if (last == std::string_view::npos) cursor.lacks("a description and its closing quote");
  (line.remote ? *line.remote : line.own).description = cursor.rest.substr(0, last);
  return line;
}

// The list has no node GUIDs. Adapters number the GUIDs of their ports in steps of 1 or 8.
bool is_on_same_adapter(const ListedPort& low, const ListedPort& high) {
  const std::uint64_t apart = high.number - low.number;
  return low.type == high.type && low.type != IB_NODE_SWITCH && low.number < high.number &&
         low.description == high.description &&
         (high.guid - low.guid == apart || high.guid - low.guid == 8 * apart);
}

class PortListParser {
 public:
  void take(std::string_view text, std::size_t number) {
    if (text.starts_with('#')) return;
    if (lines_.size() == kMostPorts)
      throw InputError(fmt::format("the limit is {} ports", kMostPorts));
    const PortLine& line = lines_.emplace_back(parse_port_line(text, number));
    Owner& owner = note(line.own, number);
    owner.last.description = line.own.description;
    owner.lists_idle_ports |= !line.remote;
    if (line.remote) note(*line.remote, number);
  }

  Fabric finish(const std::string& file) {
    std::size_t line = 0;
    try {
      join_adapters();
      for (auto& [guid, owner] : owners_) {
        line = owner.line;
        add_node(owner);
      }
      for (const PortLine& listed : lines_) {
        line = listed.line;
        const End end = place(listed.own);
        if (!listed.remote) continue;
        link_once(fabric_, end, place(*listed.remote));
        set_rate(fabric_, end, Rate::named(listed.width, listed.speed));
      }
    } catch (const InputError& error) {
      throw PlacedError(file, line, error.what());
    }
    return std::move(fabric_);
  }

 private:
  // What has a GUID: a switch, or one port of an adapter.
  struct Owner {
    ListedPort last;  // Its port of the highest number
    std::size_t line = 0;
    std::uint64_t node_guid = 0;
    std::uint32_t node_ports = 0;
    bool lists_idle_ports = false;
  };

  Owner& note(const ListedPort& port, std::size_t line) {
    Owner& owner = owners_.try_emplace(port.guid, Owner{port, line, port.guid}).first->second;
    if (owner.last.type != port.type)
      throw InputError(fmt::format("two different nodes have the GUID {:#018x}", port.guid));
    owner.node_ports = owner.last.number = std::max(owner.last.number, port.number);
    return owner;
  }

  void join_adapters() {
    const Owner* before = nullptr;
    for (auto& [guid, owner] : owners_) {
      if (before != nullptr && is_on_same_adapter(before->last, owner.last)) {
        owner.node_guid = before->node_guid;
        owners_.at(owner.node_guid).node_ports = owner.last.number;
      }
      before = &owner;
    }
  }

  void add_node(const Owner& owner) {
    if (owner.node_guid != owner.last.guid) return;
    Node& node = fabric_.nodes[fabric_.add(owner.node_guid, owner.last.type, owner.node_ports)];
    node.description = owner.last.description;
    node.guid_is_of_port = true;
    node.may_have_more_ports = !owner.lists_idle_ports;
  }

  End place(const ListedPort& port) {
    const End end{fabric_.find(owners_.at(port.guid).node_guid).value_or(0), port.number};
    Port& addressed = fabric_.at({end.node, port.type == IB_NODE_SWITCH ? 0 : port.number});
    addressed.guid = port.guid;
    addressed.info.set(IB_PORT_LID_F, port.lid);
    return end;
  }

  std::vector<PortLine> lines_;
  std::map<std::uint64_t, Owner> owners_;
  Fabric fabric_;
};

}  // namespace

Fabric parse_port_list(const std::string& file, std::string_view text) {
  PortListParser parser;
  for_each_line(file, text, [&parser](std::string_view line, std::size_t number) {
    parser.take(line, number);
  });
  return parser.finish(file);
}

}  // namespace ibscope::fabric
