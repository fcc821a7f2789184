#pragma once

#include "fabric/match.hpp"

namespace ibscope::fabric {

// One difference, in words that an operator can act on.
struct Finding {
  std::string_view kind;
  std::string text;  // Printable
  std::string system;
  std::string board;
  std::vector<End> ports;             // Of the fabric, where it shows
  std::vector<std::uint32_t> absent;  // Planned nodes
  std::vector<std::uint32_t> behind;  // Planned nodes that cannot be seen because of it
};

// Each difference at the highest level that explains it.
std::vector<Finding> compare(const Plan& plan, const Fabric& fabric, const Match& match);
// By GUID. The ports are those of `after`.
std::vector<Finding> changes(const Fabric& before, const Fabric& after);

// Whether the source says where the port leads, or that it leads nowhere.
inline bool shows_link(const Fabric& fabric, End end) {
  return fabric.is_down(end) || fabric.at(end).remote;
}

// The parts of compare().
std::vector<Finding> absent_parts(const Plan& plan, const Fabric& fabric, const Match& match);
std::vector<Finding> wrong_links(const Plan& plan, const Fabric& fabric, const Match& match);

// "a, b, c and 7 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace ibscope::fabric
