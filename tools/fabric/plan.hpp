#pragma once

#include "fabric/netlist.hpp"

namespace ibscope::fabric {

// What there should be: as an IBDM topology file says, or as a fabric once was.
struct Plan {
  struct System {
    std::string name;
    std::string type;
    std::shared_ptr<const Assembly> assembly;
    std::uint32_t first_node = 0;  // Its chips follow in order
  };

  [[nodiscard]] const System& system_of(std::uint32_t node) const {
    return systems[system_numbers[node]];
  }
  [[nodiscard]] const std::string& path_of(std::uint32_t node) const {
    return system_of(node).assembly->chips[node - system_of(node).first_node].path;
  }
  // Empty for a node that is on no board.
  [[nodiscard]] std::string board_of(std::uint32_t node) const;
  [[nodiscard]] bool is_cable(End end) const { return labels.contains(end); }
  // As in "mySwitch L1/P1", or for a port inside "mySwitch leaf1/U1 port 13". It is printable.
  [[nodiscard]] std::string name_of(End end) const;
  // Of "SYSTEM/LABEL". Throws InputError.
  [[nodiscard]] End port_named(std::string_view name) const;

  // Nodes are described as IBDM names them. GUIDs and LIDs are made up, and ports have the least
  // rate that is expected of them.
  Fabric fabric;
  std::vector<System> systems;
  std::vector<std::uint32_t> system_numbers;  // Of each node
  std::map<End, std::string_view> labels;     // On the front panels
  // It is made from a fabric, so its GUIDs are true and its rates are exact.
  bool was_discovered = false;
};

// Those in the folders, then those beside the plan. Throws InputError.
Netlists netlists_for(const std::string& path, std::vector<std::string> folders,
                      const Netlists::FileCheck& check = {});
// A topology file, or any text of a fabric. Throws InputError.
Plan read_plan(const std::string& path, const std::vector<std::string>& folders,
               const Netlists::FileCheck& check = {});
// Each node is a system, with the ports P1, P2 and so on.
Plan plan_of(Fabric fabric);
Plan parse_plan(const std::string& file, std::string_view text, const Netlists& netlists);

// For the plan's fabric.
void set_link_state(Port& port, bool is_up);

// What is left of the plan, and can be reached from its origin, without each of "SYSTEM",
// "SYSTEM/BOARD" or the cable at "SYSTEM/LABEL". Throws InputError.
Fabric with_parts_pulled(const Plan& plan, const std::vector<std::string>& parts);

}  // namespace ibscope::fabric
