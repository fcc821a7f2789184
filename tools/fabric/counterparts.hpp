#pragma once

#include "fabric/fabric.hpp"

namespace ibscope::fabric {

// Finds the nodes and ports of one fabric in another, by their GUIDs. Both must outlive it.
class Counterparts {
 public:
  Counterparts(const Fabric& own, const Fabric& other);

  [[nodiscard]] std::optional<std::uint32_t> of_node(std::uint32_t node) const;
  [[nodiscard]] std::optional<End> of_port(End end) const;

  const Fabric& from;
  const Fabric& in;

 private:
  [[nodiscard]] std::optional<std::uint32_t> by_port_guid(End end) const;

  // The nodes of `in`, if either fabric lacks node GUIDs.
  std::unordered_map<std::uint64_t, std::uint32_t> by_port_guid_;
};

}  // namespace ibscope::fabric
