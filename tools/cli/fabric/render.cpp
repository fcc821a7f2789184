#include "fabric/render.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "ibscope/text.hpp"

namespace ibscope::cli {
namespace {

using fabric::End;
using fabric::Fabric;
using fabric::Match;
using fabric::Node;

// As text, since JSON's readers lose the low bits of such a number.
Json guid_json(std::optional<std::uint64_t> guid) {
  return guid ? Json(fmt::format("{:#018x}", *guid)) : Json();
}

Json raw_json(const fabric::Attribute& attribute) {
  return attribute.is_whole() ? Json(to_hex(attribute.data())) : Json();
}

// The page shows what it gets. Programs get the text as it is.
std::string text_for(const FabricView& view, std::string_view text) {
  return view.is_brief ? printable(text) : std::string(text);
}

Json planned_json(const FabricView& view, std::uint32_t node) {
  return {{"name", text_for(view, view.plan->fabric.nodes[node].name())},
          {"system", text_for(view, view.plan->system_of(node).name)},
          {"board", text_for(view, view.plan->board_of(node))}};
}

std::uint32_t planned_as(const FabricView& view, std::uint32_t node) {
  return view.match != nullptr ? view.match->planned(node) : Match::kNone;
}

Json port_json(const FabricView& view, End end) {
  constexpr std::array<const char*, 4> kStates{"down", "init", "armed", "active"};
  const Fabric& fabric = view.fabric;
  const fabric::Port& port = fabric.at(end);
  const std::uint32_t state =
      fabric.is_down(end) && end.port != 0 ? 0 : port.info.get(IB_PORT_STATE_F).value_or(0) - 1;
  const fabric::Rate rate = rate_of(fabric, end);
  Json json{{"port", end.port},
            {"state", state < kStates.size() ? Json(kStates[state]) : Json()},
            {"width", or_null(rate.lanes())},
            {"speed", rate.speed_name().empty() ? Json() : Json(rate.speed_name())},
            {"remote", port.remote ? end_json(fabric, *port.remote) : Json()}};
  if (!view.is_brief) json["port_info"] = raw_json(port.info);
  if (end.port == 0 || !fabric.nodes[end.node].is_switch) {
    json.update({{"guid", guid_json(port.guid)},
                 {"lid", or_null(port.info.get(IB_PORT_LID_F))},
                 {"lmc", or_null(port.info.get(IB_PORT_LMC_F))}});
  }
  if (const End planned{planned_as(view, end.node), end.port};
      view.plan != nullptr && view.plan->is_cable(planned))
    json["label"] = text_for(view, view.plan->labels.at(planned));
  return json;
}

Json node_json(const FabricView& view, std::uint32_t number) {
  const Node& node = view.fabric.nodes[number];
  Json json{{"guid", guid_json(node.guid)},
            {"type", node.is_switch              ? "switch"
                     : node.type() == IB_NODE_CA ? "ca"
                                                 : "router"},
            {"name", text_for(view, node.name())},
            {"description", node.description ? Json(text_for(view, *node.description)) : Json()},
            {"system_guid", guid_json(node.info.get_guid(IB_NODE_SYSTEM_GUID_F))},
            {"vendor_id", or_null(node.info.get(IB_NODE_VENDORID_F))},
            {"device_id", or_null(node.info.get(IB_NODE_DEVID_F))}};
  if (!view.is_brief) json["node_info"] = raw_json(node.info);
  if (const std::uint32_t planned = planned_as(view, number); view.plan != nullptr)
    json["plan"] = planned != Match::kNone ? planned_json(view, planned) : Json();
  if (node.is_switch && !view.is_brief) {
    json["switch_info"] = raw_json(node.switch_info);
    Json& blocks = json["forwarding"] = Json::array();
    for (const auto& [block, ports] : std::map(node.forwarding.begin(), node.forwarding.end()))
      blocks.push_back({{"first_lid", block * ports.size()}, {"ports", ports}});
  }
  Json& ports = json["ports"] = Json::array();
  for (End end{number, node.is_switch ? 0U : 1U}; end.port <= node.last_port(); ++end.port)
    ports.push_back(port_json(view, end));
  return json;
}

// Graphviz reads escapes, and entities such as &lt;, even in a quoted string.
std::string dot_text(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c == '&' ? "&amp;" : std::string(1, c);
  }
  return quoted + '"';
}

// Null unless the plan has a link at that port.
Json planned_link_json(const FabricView& view, End end) {
  const std::uint32_t node = view.match->planned(end.node);
  if (node == fabric::Match::kNone || end.port > view.plan->fabric.nodes[node].last_port())
    return {};
  const auto& remote = view.plan->fabric.at({node, end.port}).remote;
  if (!remote) return {};
  return {{"from", view.plan->name_of({node, end.port})}, {"to", view.plan->name_of(*remote)}};
}

}  // namespace

Json end_json(const Fabric& fabric, End end) {
  return {{"node", guid_json(fabric.nodes[end.node].guid)}, {"port", end.port}};
}

Json findings_json(const FabricView& view) {
  Json list = Json::array();
  for (const fabric::Finding& finding : *view.findings) {
    Json json{{"kind", finding.kind}, {"text", finding.text}, {"ports", Json::array()}};
    for (const End end : finding.ports) {
      json["ports"].push_back(end_json(view.fabric, end));
      if (view.plan != nullptr) json["ports"].back()["planned"] = planned_link_json(view, end);
    }
    if (view.plan != nullptr) {
      json.update({{"system", text_for(view, finding.system)},
                   {"board", text_for(view, finding.board)},
                   {"absent", Json::array()},
                   {"behind", Json::array()}});
      for (const std::uint32_t node : finding.absent)
        json["absent"].push_back(planned_json(view, node));
      for (const std::uint32_t node : finding.behind)
        json["behind"].push_back(planned_json(view, node));
    }
    list.push_back(std::move(json));
  }
  return list;
}

// A node at a time, which takes a tenth of the memory.
std::string fabric_json(const FabricView& view) {
  const auto origin = view.fabric.origin;
  Json head{{"origin", origin ? end_json(view.fabric, *origin) : Json()},
            {"notices", view.fabric.notices}};
  if (view.findings != nullptr) head["findings"] = findings_json(view);
  std::string text = dump(head);
  text.back() = ',';
  text += "\"nodes\":[";
  for (std::uint32_t node = 0; node < view.fabric.nodes.size(); ++node)
    text += (node == 0 ? "" : ",") + dump(node_json(view, node));
  return text + "]}\n";
}

std::string fabric_dot(const FabricView& view) {
  const Fabric& fabric = view.fabric;
  std::map<std::string, std::string> systems;
  const std::vector<fabric::Finding> none;
  const auto& findings = view.findings != nullptr ? *view.findings : none;
  std::set<End> marked;
  for (const fabric::Finding& finding : findings)
    marked.insert(finding.ports.begin(), finding.ports.end());
  for (std::uint32_t number = 0; number < fabric.nodes.size(); ++number) {
    const Node& node = fabric.nodes[number];
    const std::uint32_t planned = planned_as(view, number);
    const bool is_grouped =
        planned != Match::kNone && view.plan->system_of(planned).assembly->chips.size() > 1;
    systems[is_grouped ? view.plan->system_of(planned).name : ""] += fmt::format(
        "  n{:x} [label={}, shape={}{}];\n", node.guid, dot_text(node.name()),
        node.is_switch ? "box" : "ellipse", marked.contains({number, 0}) ? ", color=red" : "");
  }
  for (const fabric::Finding& finding : findings) {
    for (const std::uint32_t node : finding.absent) {
      systems[finding.system] += fmt::format(
          "  absent{} [label={}, style=dashed, color=red];\n", node,
          dot_text(view.plan->fabric.nodes[node].name() + " (" + std::string(finding.kind) + ")"));
    }
  }
  std::string text = "graph fabric {\n";
  for (const auto& [name, nodes] : systems)
    text += name.empty() ? nodes
                         : fmt::format("subgraph {} {{\n  label={};\n{}}}\n",
                                       dot_text("cluster " + name), dot_text(name), nodes);
  fabric.for_each_link([&](End one, End other) {
    text += fmt::format(
        "  n{:x} -- n{:x} [taillabel={}, headlabel={}, tooltip={}{}];\n",
        fabric.nodes[one.node].guid, fabric.nodes[other.node].guid, one.port, other.port,
        dot_text(rate_of(fabric, one).text()),
        marked.contains(one) || marked.contains(other) ? ", color=red, style=bold" : "");
  });
  return text + "}\n";
}

}  // namespace ibscope::cli
