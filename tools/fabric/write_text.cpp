#include "fabric/write_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fabric/rates.hpp"

namespace ibscope::fabric {
namespace {

std::string known(std::optional<std::uint32_t> value) {
  return value ? fmt::to_string(*value) : "?";
}

// With a space for what is not printable ASCII, as those tools have it.
std::string plain(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
  return text;
}

std::string label(const Node& node) {
  return plain(node.alias.value_or(node.description.value_or("?")));
}

std::string quoted_id(const Node& node) {
  return fmt::format("\"{}-{:016x}\"", "?HSR"[node.type()], node.guid);
}

std::string guid_note(const Port& port, std::string_view before, std::string_view after) {
  return port.guid ? fmt::format("{}({:x}){}", before, *port.guid, after) : "";
}

void append_record(std::string& text, const Fabric& fabric, std::uint32_t number) {
  const Node& node = fabric.nodes[number];
  const auto out = std::back_inserter(text);
  text += '\n';
  if (const auto vendor = node.info.get(IB_NODE_VENDORID_F))
    fmt::format_to(out, "vendid={:#x}\n", *vendor);
  if (const auto device = node.info.get(IB_NODE_DEVID_F))
    fmt::format_to(out, "devid={:#x}\n", *device);
  if (const std::uint64_t system = node.info.get_guid(IB_NODE_SYSTEM_GUID_F).value_or(0))
    fmt::format_to(out, "sysimgguid={:#x}\n", system);
  if (node.is_switch) {
    const auto is_enhanced = node.switch_info.get(IB_SW_ENHANCED_PORT0_F);
    fmt::format_to(out, "switchguid={:#x}{}\nSwitch\t{} {}\t\t# \"{}\" {} port 0 lid {} lmc {}\n",
                   node.guid, guid_note(node.ports[0], "", ""), node.last_port(), quoted_id(node),
                   label(node),
                   !is_enhanced        ? "?"
                   : *is_enhanced != 0 ? "enhanced"
                                       : "base",
                   known(node.lid(0)), known(node.ports[0].info.get(IB_PORT_LMC_F)));
  } else {
    // ibnetdiscover uses no name map here.
    const bool is_router = node.type() == IB_NODE_ROUTER;
    fmt::format_to(out, "{}guid={:#x}\n{}\t{} {}\t\t# \"{}\"\n", is_router ? "rt" : "ca", node.guid,
                   is_router ? "Rt" : "Ca", node.last_port(), quoted_id(node),
                   plain(node.description.value_or("?")));
  }
  for (End end{number, 1}; end.port <= node.last_port(); ++end.port) {
    const Port& port = fabric.at(end);
    if (!port.remote) continue;
    const Node& remote = fabric.nodes[port.remote->node];
    fmt::format_to(
        out, "[{}]{}\t{}[{}]{}\t\t# ", end.port, node.is_switch ? "" : guid_note(port, "", " "),
        quoted_id(remote), port.remote->port,
        remote.is_switch ? "" : guid_note(fabric.at(*port.remote), node.is_switch ? "" : " ", " "));
    if (!node.is_switch)
      fmt::format_to(out, "lid {} lmc {} ", known(node.lid(end.port)),
                     known(port.info.get(IB_PORT_LMC_F)));
    fmt::format_to(out, "\"{}\" lid {} {}\n", label(remote), known(remote.lid(port.remote->port)),
                   rate_of(fabric, end).text());
  }
}

std::string records(const Fabric& fabric, bool origin_comes_first) {
  std::string text = "#\n# Topology file: written by ibscope\n#\n";
  const auto origin = fabric.origin;
  if (origin) {
    const Node& node = fabric.nodes[origin->node];
    text += fmt::format("# Initiated from node {:016x} port {:016x}\n", node.guid,
                        node.addressed(origin->port).guid.value_or(0));
  }
  const std::size_t first = origin && origin_comes_first ? origin->node : SIZE_MAX;
  if (first != SIZE_MAX) append_record(text, fabric, static_cast<std::uint32_t>(first));
  for (const std::uint32_t type : {IB_NODE_SWITCH, IB_NODE_CA, IB_NODE_ROUTER}) {
    for (std::uint32_t node = 0; node < fabric.nodes.size(); ++node) {
      if (node != first && fabric.nodes[node].type() == type) append_record(text, fabric, node);
    }
  }
  return text;
}

std::string dumped(MAD_FIELDS field, std::optional<std::uint32_t> value) {
  std::array<char, 64> text{'?'};
  if (value) mad_dump_val(field, text.data(), text.size(), &*value);
  return text.data();
}

std::string width_words(const Width* width) {
  return dumped(IB_PORT_LINK_WIDTH_ACTIVE_F,
                width != nullptr ? std::optional(width->code) : std::nullopt);
}

std::string speed_words(const Speed* speed) {
  if (speed == nullptr) return "?";
  // libibmad may be older than the speed.
  if (speed->extended_code >= kFirstExtendedCode2) return std::string(speed->name);
  if (speed->extended_code != 0)
    return dumped(IB_PORT_LINK_SPEED_EXT_ACTIVE_F, speed->extended_code);
  return dumped(IB_PORT_LINK_SPEED_ACTIVE_F, speed->code) + (speed->is_fdr10 ? " (FDR10)" : "");
}

std::string far_side(const Fabric& fabric, End end) {
  const auto remote = fabric.at(end).remote;
  if (!remote)
    return fabric.is_down(end) ? "           [  ] \"\" ( )" : "    \"Port not available\"";
  const Node& node = fabric.nodes[remote->node];
  const Rate rate = rate_of(fabric, end);
  const Rate best = best_rate(fabric, end, *remote);
  const auto could_be = [](auto* most, auto* now, auto words) {
    return most != nullptr && now != nullptr && most > now ? "Could be " + words(most) : "";
  };
  return fmt::format("{:>6} {:4}[  ] \"{}\" ({} {})", known(node.lid(remote->port)), remote->port,
                     label(node), could_be(best.width, rate.width, width_words),
                     could_be(best.speed, rate.speed, speed_words));
}

void append_link_line(std::string& text, const Fabric& fabric, End end) {
  const Node& node = fabric.nodes[end.node];
  const Port& port = fabric.at(end);
  const Rate rate = rate_of(fabric, end);
  const bool is_down = fabric.is_down(end);
  const auto words = [](const std::string& known_words, const std::string& name) {
    return known_words == "?" && !name.empty() ? plain(name) : known_words;
  };
  text += "      ";
  if (!node.is_switch)
    text += port.guid ? fmt::format("{:#018x} ", *port.guid) : fmt::format("{:>18} ", "?");
  text += fmt::format(
      "{:>6} {:4}[  ] ==({} {:>6}/{:>8})==>  {}\n", known(node.lid(end.port)), end.port,
      is_down ? std::string(13, ' ')
              : fmt::format("{:>3} {:>18}", words(width_words(rate.width), rate.unknown.width),
                            words(speed_words(rate.speed), rate.unknown.speed)),
      dumped(IB_PORT_STATE_F, is_down ? kPortDown : port.info.get(IB_PORT_STATE_F)),
      dumped(IB_PORT_PHYS_STATE_F, port.info.get(IB_PORT_PHYS_STATE_F)), far_side(fabric, end));
}

}  // namespace

std::string as_ibnetdiscover(const Fabric& fabric) { return records(fabric, false); }

// ibsim ends a name at its first quote and takes the rest for settings, and a long one stops it.
std::string as_ibsim_net(const Fabric& fabric) {
  const auto tame = [](std::optional<std::string>& name) {
    if (!name) return;
    name->resize(std::min<std::size_t>(name->size(), IB_SMP_DATA_SIZE - 1));
    std::ranges::replace(*name, '"', '\'');
  };
  Fabric tamed = fabric;
  for (Node& node : tamed.nodes) {
    tame(node.description);
    tame(node.alias);
  }
  return records(tamed, true);
}

std::string as_iblinkinfo(const Fabric& fabric) {
  std::string text;
  for (std::uint32_t number = 0; number < fabric.nodes.size(); ++number) {
    const Node& node = fabric.nodes[number];
    text += node.is_switch ? fmt::format("Switch: {:#018x} {}:\n",
                                         node.ports[0].guid.value_or(node.guid), label(node))
                           : fmt::format("{}: {}:\n", node.type() == IB_NODE_CA ? "CA" : "Router",
                                         label(node));
    // Of an adapter, it lists the ports by which it was reached.
    for (End end{number, 1}; end.port <= node.last_port(); ++end.port) {
      if (node.is_switch || fabric.at(end).guid || fabric.at(end).remote)
        append_link_line(text, fabric, end);
    }
  }
  return text;
}

}  // namespace ibscope::fabric
