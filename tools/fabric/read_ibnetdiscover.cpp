#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fabric/lines.hpp"
#include "fabric/rates.hpp"
#include "fabric/sources.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

// The word after `key`, if it is there and is a number.
std::optional<std::uint32_t> number_after(std::string_view text, std::string_view key) {
  const auto words = words_of(text);
  const auto found = std::ranges::find(words, key);
  if (words.end() - found < 2 || found[1] == "?") return std::nullopt;
  return Cursor(found[1]).small(10, key, key == "lmc" ? 7 : UINT16_MAX);
}

void take_address(Port& port, std::string_view text) {
  if (const auto lid = number_after(text, "lid")) port.info.set(IB_PORT_LID_F, *lid);
  if (const auto lmc = number_after(text, "lmc")) port.info.set(IB_PORT_LMC_F, *lmc);
}

// A comment, split at its first and last quotes. A description may have quotes of its own.
struct Comment {
  explicit Comment(std::string_view text) : before(text) {
    const std::size_t first = text.find('"');
    const std::size_t last = text.rfind('"');
    if (first == last) return;
    before = text.substr(0, first);
    quoted = text.substr(first + 1, last - first - 1);
    after = text.substr(last + 1);
  }

  std::string_view before;
  std::optional<std::string_view> quoted;
  std::string_view after;
};

class DiscoveryParser {
 public:
  void take(std::string_view line, std::size_t number) {
    Cursor cursor(line);
    if (cursor.accept("# Initiated from node")) {
      origin_guid_ = cursor.number(16, "a GUID");
      if (cursor.accept("port")) origin_port_guid_ = cursor.number(16, "a GUID");
    } else if (cursor.accept("[")) {
      take_port(cursor, number);
    } else if (!line.starts_with('#') && !take_setting(cursor) && !take_node(cursor) &&
               !cursor.accept("Chassis") && !cursor.accept("Non-Chassis") &&
               !cursor.accept("Hostname:")) {
      cursor.lacks("a line of ibnetdiscover, such as 'Switch 24 \"S-...\"'");
    }
  }

  Fabric finish(const std::string& file) {
    if (fabric_.nodes.empty())
      throw InputError(fmt::format("{}: it has no nodes", printable(file)));
    for (const Wanted& link : links_) {
      const auto remote = ids_.find(link.remote_id);
      try {
        if (remote == ids_.end())
          throw InputError(fmt::format("there is no node {}", in_quotes(link.remote_id)));
        link_once(fabric_, link.end, {remote->second, link.remote_port});
      } catch (const InputError& error) {
        throw PlacedError(file, link.line, error.what());
      }
    }
    if (const auto node = fabric_.find(origin_guid_)) {
      const auto& ports = fabric_.nodes[*node].ports;
      const auto port = std::ranges::find(ports, origin_port_guid_, &Port::guid);
      if (port != ports.end())
        fabric_.origin = {*node, static_cast<std::uint32_t>(port - ports.begin())};
    }
    return std::move(fabric_);
  }

 private:
  struct Wanted {
    End end;
    std::string_view remote_id;
    std::uint32_t remote_port;
    std::size_t line;
  };
  // What comes before a node.
  struct Settings {
    std::optional<std::uint32_t> vendor, device;
    std::optional<std::uint64_t> system, guid, port_guid;
  };

  bool take_setting(Cursor& cursor) {
    if (cursor.accept("vendid=")) {
      next_.vendor = cursor.small(16, "a vendor ID", 0xFFFFFF);
    } else if (cursor.accept("devid=")) {
      next_.device = cursor.small(16, "a device ID", UINT16_MAX);
    } else if (cursor.accept("sysimgguid=")) {
      next_.system = cursor.number(16, "a GUID");
    } else if (cursor.accept("switchguid=") || cursor.accept("caguid=") ||
               cursor.accept("rtguid=") || cursor.accept("routerguid=")) {
      next_.guid = cursor.number(16, "a GUID");
      next_.port_guid = guid_in_brackets(cursor);
    } else {
      return false;
    }
    return true;
  }

  static std::optional<std::uint64_t> guid_in_brackets(Cursor& cursor) {
    if (!cursor.accept("(")) return std::nullopt;
    const std::uint64_t guid = cursor.number(16, "a GUID");
    cursor.expect(")");
    return guid;
  }

  bool take_node(Cursor& cursor) {
    const std::uint32_t type = cursor.accept("Switch")                       ? IB_NODE_SWITCH
                               : cursor.accept("Ca") || cursor.accept("Hca") ? IB_NODE_CA
                               : cursor.accept("Rt")                         ? IB_NODE_ROUTER
                                                                             : 0;
    if (type == 0) return false;
    if (Cursor rest = cursor; rest.accept(":") || rest.rest.find('"') == std::string_view::npos ||
                              rest.rest.find(" 0x") < rest.rest.find('"')) {
      throw InputError(
          "expected a node as plain ibnetdiscover prints it, such as 'Switch 24 \"S-...\"'; its "
          "lists of nodes and the text of iblinkinfo are not read");
    }
    const std::uint32_t ports = cursor.small(10, "a number of ports", kLastPort);
    cursor.expect("\"");
    const std::string_view id = cursor.until("\"");
    const Settings settings = std::exchange(next_, {});
    if (!settings.guid && (id.size() != 18 || id[1] != '-'))
      throw InputError(fmt::format(
          "{} has no GUID; for a net file of ibsim, give what ibnetdiscover prints there",
          in_quotes(id)));
    const std::uint64_t guid =
        settings.guid ? *settings.guid : Cursor(id.substr(2)).number(16, "a GUID");
    if (fabric_.find(guid) || ids_.contains(id))
      throw InputError(fmt::format("{} is there twice", in_quotes(id)));
    Node& node = fabric_.nodes[ids_[id] = fabric_.add(guid, type, ports)];
    if (settings.vendor) node.info.set(IB_NODE_VENDORID_F, *settings.vendor);
    if (settings.device) node.info.set(IB_NODE_DEVID_F, *settings.device);
    if (settings.system) node.info.set_guid(IB_NODE_SYSTEM_GUID_F, *settings.system);
    const Comment comment(cursor.rest);
    node.description = comment.quoted;
    if (!node.is_switch) return true;
    node.ports[0].guid = settings.port_guid;
    take_address(node.ports[0], comment.after);
    Cursor rest(comment.after);
    if (const bool is_enhanced = rest.accept("enhanced"); is_enhanced || rest.accept("base"))
      node.switch_info.set(IB_SW_ENHANCED_PORT0_F, is_enhanced);
    return true;
  }

  // After its bracket.
  static std::uint32_t port_in_brackets(Cursor& cursor) {
    const std::uint32_t port = cursor.small(10, "a port", kLastPort);
    cursor.expect("]");
    if (cursor.accept("[ext")) cursor.until("]");
    return port;
  }

  void take_port(Cursor& cursor, std::size_t line) {
    if (fabric_.nodes.empty()) throw InputError("a port comes before any node");
    const End end{static_cast<std::uint32_t>(fabric_.nodes.size() - 1), port_in_brackets(cursor)};
    const Node& node = fabric_.nodes.back();
    if (end.port == 0 || end.port > node.last_port())
      throw InputError(fmt::format("{} has no port {}", printable(node.name()), end.port));
    fabric_.at(end).guid = guid_in_brackets(cursor);
    cursor.expect("\"");
    const std::string_view remote = cursor.until("\"");
    cursor.expect("[");
    links_.push_back({end, remote, port_in_brackets(cursor), line});
    const Comment comment(cursor.rest);
    if (!node.is_switch) take_address(fabric_.at(end), comment.before);
    for (const std::string_view word : words_of(comment.quoted ? comment.after : comment.before)) {
      if (const auto rate = Rate::parse(word)) set_rate(fabric_, end, *rate);
    }
  }

  Fabric fabric_;
  Settings next_;
  std::unordered_map<std::string_view, std::uint32_t> ids_;
  std::vector<Wanted> links_;
  std::uint64_t origin_guid_ = 0;
  std::uint64_t origin_port_guid_ = 0;
};

}  // namespace

Fabric parse_ibnetdiscover(const std::string& file, std::string_view text) {
  DiscoveryParser parser;
  for_each_line(file, text, [&parser](std::string_view line, std::size_t number) {
    parser.take(line, number);
  });
  return parser.finish(file);
}

}  // namespace ibscope::fabric
