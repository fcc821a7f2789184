#pragma once

#include <infiniband/mad.h>

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ibscope/bytes.hpp"

// Nodes, ports and links, wherever they were read.
namespace ibscope::fabric {

inline constexpr std::size_t kMostNodes = 200'000;
inline constexpr std::size_t kMostPorts = 4'000'000;
inline constexpr std::uint32_t kLastPort = 254;
inline constexpr std::uint32_t kLastLid = 0xBFFF;
inline constexpr std::uint32_t kMostHops = 63;
inline constexpr std::uint32_t kGetResponse = IB_MAD_METHOD_GET_RESPONSE;  // It answers a Set too
inline constexpr std::uint32_t kPortDown = 1;
inline constexpr std::uint32_t kPortActive = 4;

// An attribute as it is on the wire, and which of its bits the source has shown.
class Attribute {
 public:
  using Data = std::array<std::uint8_t, IB_SMP_DATA_SIZE>;

  Attribute() = default;
  explicit Attribute(Bytes whole);

  [[nodiscard]] std::optional<std::uint32_t> get(MAD_FIELDS field) const;
  [[nodiscard]] std::optional<std::uint64_t> get_guid(MAD_FIELDS field) const;
  Attribute& set(MAD_FIELDS field, std::uint32_t value);
  Attribute& set_guid(MAD_FIELDS field, std::uint64_t value);
  // For what libibmad has no field yet.
  Attribute& set_byte(std::size_t offset, std::uint8_t value);
  [[nodiscard]] const Data& data() const { return data_; }
  [[nodiscard]] bool is_whole() const;

 private:
  // libibmad takes no const.
  mutable Data data_{};
  mutable Data known_{};
};

// A port of a node.
struct End {
  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the implied `!= 0` for a pointer.
  std::strong_ordering operator<=>(const End&) const = default;

  std::uint32_t node = 0;
  std::uint32_t port = 0;
};

struct Port {
  Attribute info;
  bool is_fdr10 = false;  // Which only a vendor's attribute says
  std::optional<std::uint64_t> guid;
  std::optional<End> remote;
};

// What a source calls a width or a speed that is in none of our tables. Empty for any other.
struct RateNames {
  std::string width;
  std::string speed;
};

struct Node {
  [[nodiscard]] std::uint32_t type() const { return info.get(IB_NODE_TYPE_F).value_or(0); }
  [[nodiscard]] std::uint32_t last_port() const {
    return static_cast<std::uint32_t>(ports.size() - 1);
  }
  // A switch has LID, GUID and capabilities at port 0.
  [[nodiscard]] const Port& addressed(std::uint32_t port) const {
    return ports[is_switch ? 0 : port];
  }
  [[nodiscard]] std::optional<std::uint32_t> lid(std::uint32_t port) const {
    return addressed(port).info.get(IB_PORT_LID_F);
  }
  // From a name map, its description or its GUID. It is not yet printable.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::optional<std::uint8_t> port_to(std::uint32_t lid) const;

  using Block = std::array<std::uint8_t, IB_SMP_DATA_SIZE>;

  std::uint64_t guid = 0;
  bool is_switch = false;
  bool guid_is_of_port = false;      // The source has no node GUIDs, so a port's stands in
  bool may_have_more_ports = false;  // The source shows only those with a link
  Attribute info;
  Attribute switch_info;
  std::optional<std::string> description;
  std::optional<std::string> alias;
  std::vector<Port> ports;                              // From port 0 on
  std::unordered_map<std::uint32_t, Block> forwarding;  // Blocks of the linear table
  std::map<std::uint32_t, RateNames> rate_names;        // By port
};

class Fabric {
 public:
  // Gives the node of this GUID, which is made if it is new. Throws InputError past the limits, or
  // if it is known with another type or number of ports.
  std::uint32_t add(std::uint64_t guid, std::uint32_t type, std::uint32_t ports);
  // What add() would throw. A trace can have too many such nodes for an exception each.
  [[nodiscard]] std::optional<std::string> why_not_add(std::uint64_t guid, std::uint32_t type,
                                                       std::uint32_t ports) const;
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t guid) const;
  // The same, but it also finds an adapter that is known only by a port's GUID.
  [[nodiscard]] std::optional<std::uint32_t> find_by_node_guid(std::uint64_t guid) const;
  // The port that has the LID, with its LMC.
  [[nodiscard]] std::optional<End> find_lid(std::uint32_t lid) const;

  [[nodiscard]] const Port& at(End end) const { return nodes[end.node].ports[end.port]; }
  Port& at(End end) { return nodes[end.node].ports[end.port]; }
  // What either was linked to loses its link.
  void link(End one, End other);
  void unlink(End end);
  void keep_only(const std::vector<bool>& kept);
  // Whether the source says that the port has no link, rather than nothing.
  [[nodiscard]] bool is_down(End end) const;

  // Each once, with the lower end first.
  template <typename Visitor>
  void for_each_link(Visitor visit) const {
    for (End end; end.node < nodes.size(); ++end.node) {
      for (end.port = 1; end.port < nodes[end.node].ports.size(); ++end.port) {
        if (const auto& remote = at(end).remote; remote && end < *remote) visit(end, *remote);
      }
    }
  }

  std::vector<Node> nodes;
  std::optional<End> origin;     // The port from which it was discovered
  std::optional<End> first_hop;  // The one at the other end of that cable
  bool lists_all_links = true;   // A trace does not
  std::vector<std::string> notices;

 private:
  std::unordered_map<std::uint64_t, std::uint32_t> by_guid_;
  std::size_t ports_ = 0;
};

// As in "leaf1/U1 port 3", printable.
std::string port_name(const Fabric& fabric, End end);

}  // namespace ibscope::fabric
