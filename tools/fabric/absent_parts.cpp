// Planned nodes that the fabric lacks, as systems, boards and chips.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fabric/findings.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

class Absences {
 public:
  Absences(const Plan& plan, const Fabric& fabric, const Match& match)
      : plan_(plan),
        fabric_(fabric),
        match_(match),
        unit_of_(plan.fabric.nodes.size(), Match::kNone) {
    for (const Plan::System& system : plan.systems) add_units(system);
  }

  std::vector<Finding> findings() {
    std::vector<std::uint32_t> queue;
    for (const bool is_certain : {false, true}) {
      // What is behind a link of which nothing is known may well be there.
      for (std::uint32_t unit = 0; unit < units_.size(); ++unit) {
        if (!units_[unit].edge.empty() && units_[unit].is_certain == is_certain)
          claim(unit, unit, queue);
      }
      claim_beyond(queue);
    }
    for (std::uint32_t unit = 0; unit < units_.size(); ++unit) {
      if (units_[unit].owner != Match::kNone) continue;
      units_[unit].is_certain = fabric_.lists_all_links;
      claim(unit, unit, queue);
      claim_beyond(queue);
    }
    std::vector<Finding> all;
    for (std::uint32_t unit = 0; unit < units_.size(); ++unit) {
      if (units_[unit].owner == unit && !is_the_unseen_origin(units_[unit]))
        all.push_back(describe(units_[unit]));
    }
    return all;
  }

 private:
  // The largest part that is absent as a whole.
  struct Unit {
    const Plan::System* system;
    std::string path;  // Empty for the whole system
    std::vector<std::uint32_t> nodes;
    std::vector<End> edge;  // The planned ports, on nodes that are there, which lead to it
    bool is_certain = true;
    std::uint32_t owner = Match::kNone;  // The unit whose absence explains this one's
    std::vector<std::uint32_t> hidden;   // Units
  };

  void add_units(const Plan::System& system) {
    const auto end = static_cast<std::uint32_t>(system.first_node + system.assembly->chips.size());
    std::set<std::string> present;
    for (std::uint32_t node = system.first_node; node < end; ++node) {
      if (match_.found(node) == Match::kNone) continue;
      const std::string& path = plan_.path_of(node);
      for (std::size_t slash = 0; slash != std::string::npos; slash = path.find('/', slash + 1))
        present.insert(path.substr(0, slash));
    }
    std::map<std::string, std::uint32_t> numbers;
    for (std::uint32_t node = system.first_node; node < end; ++node) {
      if (match_.found(node) != Match::kNone) continue;
      const std::string& path = plan_.path_of(node);
      std::size_t slash = 0;
      while (slash != std::string::npos && present.contains(path.substr(0, slash)))
        slash = path.find('/', slash + 1);
      const auto [entry, is_new] = numbers.try_emplace(path.substr(0, slash), units_.size());
      if (is_new) units_.push_back({&system, entry->first});
      add_node(units_[unit_of_[node] = entry->second], node);
    }
  }

  void add_node(Unit& unit, std::uint32_t node) {
    unit.nodes.push_back(node);
    for (const Port& port : plan_.fabric.nodes[node].ports) {
      if (!port.remote || match_.found(port.remote->node) == Match::kNone) continue;
      const End there{match_.found(port.remote->node), port.remote->port};
      unit.edge.push_back(*port.remote);
      unit.is_certain &=
          there.port > fabric_.nodes[there.node].last_port() || shows_link(fabric_, there);
    }
  }

  void claim(std::uint32_t unit, std::uint32_t owner, std::vector<std::uint32_t>& queue) {
    units_[unit].owner = owner;
    if (unit != owner) units_[owner].hidden.push_back(unit);
    queue.push_back(unit);
  }

  void claim_beyond(std::vector<std::uint32_t>& queue) {
    for (std::size_t i = 0; i < queue.size(); ++i) {
      for (const std::uint32_t node : units_[queue[i]].nodes) {
        for (const Port& port : plan_.fabric.nodes[node].ports) {
          const std::uint32_t next = port.remote ? unit_of_[port.remote->node] : Match::kNone;
          if (next != Match::kNone && units_[next].owner == Match::kNone &&
              units_[next].edge.empty())
            claim(next, units_[queue[i]].owner, queue);
        }
      }
    }
    queue.clear();
  }

  // An adapter answers its own SMPs, so a trace from the wire never has the sender.
  [[nodiscard]] bool is_the_unseen_origin(const Unit& unit) const {
    return !fabric_.origin && unit.hidden.empty() &&
           std::ranges::any_of(unit.edge, [this](End end) {
             return End{match_.found(end.node), end.port} == fabric_.first_hop;
           });
  }

  [[nodiscard]] bool is_chip(const Unit& unit) const {
    return unit.path == plan_.path_of(unit.nodes[0]);
  }

  [[nodiscard]] std::string title(const Unit& unit) const {
    const std::string system = "system " + unit.system->name;
    return printable(
        unit.path.empty()
            ? system
            : fmt::format("{} {} of {}", is_chip(unit) ? "chip" : "board", unit.path, system));
  }

  [[nodiscard]] Finding describe(const Unit& unit) const {
    Finding finding{.kind = !unit.is_certain    ? "unknown"
                            : unit.path.empty() ? "missing_system"
                            : is_chip(unit)     ? "missing_chip"
                                                : "missing_board",
                    .system = unit.system->name,
                    .board = is_chip(unit) ? plan_.board_of(unit.nodes[0]) : unit.path,
                    .absent = unit.nodes};
    finding.text = unit.is_certain ? title(unit) + " is missing"
                                   : "the trace does not show whether " + title(unit) + " is there";
    if (unit.is_certain && unit.edge.size() == 1 && plan_.is_cable(unit.edge[0]))
      finding.text += ", or its cable at " + plan_.name_of(unit.edge[0]);
    for (const End end : unit.edge) {
      if (end.port <= fabric_.nodes[match_.found(end.node)].last_port())
        finding.ports.push_back({match_.found(end.node), end.port});
    }
    std::vector<std::string> names;
    for (const std::uint32_t number : unit.hidden) {
      const Unit& other = units_[number];
      names.push_back(printable(other.path.empty() ? other.system->name
                                                   : other.system->name + "/" + other.path));
      finding.behind.insert(finding.behind.end(), other.nodes.begin(), other.nodes.end());
    }
    if (!names.empty())
      finding.text += fmt::format("; {} cannot be seen behind it", some_of(names));
    return finding;
  }

  const Plan& plan_;
  const Fabric& fabric_;
  const Match& match_;
  std::vector<Unit> units_;
  std::vector<std::uint32_t> unit_of_;
};

}  // namespace

std::vector<Finding> absent_parts(const Plan& plan, const Fabric& fabric, const Match& match) {
  return Absences(plan, fabric, match).findings();
}

}  // namespace ibscope::fabric
