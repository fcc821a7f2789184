#pragma once

#include "fabric/plan.hpp"

namespace ibscope::fabric {

// Which node of the fabric each planned one is.
class Match {
 public:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  Match(std::size_t planned, std::size_t found) : found_(planned, kNone), planned_(found, kNone) {}

  [[nodiscard]] std::uint32_t found(std::uint32_t planned) const { return found_[planned]; }
  [[nodiscard]] std::uint32_t planned(std::uint32_t found) const { return planned_[found]; }
  // Either may be kNone. Their former partners are left without one.
  void pair(std::uint32_t planned, std::uint32_t found);

  bool is_ambiguous = false;  // Another would have done as well

 private:
  std::vector<std::uint32_t> found_;
  std::vector<std::uint32_t> planned_;
};

// An adapter with more or fewer ports will do, and so will a switch with one or two of its own.
bool can_stand_for(const Node& planned, const Node& found);
// Whether the source says of each port where it leads, or that it is down.
bool shows_all_links(const Fabric& fabric, std::uint32_t node);

// `anchor` is "SYSTEM/PORT" for the port from which the fabric was discovered, or
// "SYSTEM/PORT=GUID" for any node; or it is empty. Throws InputError for a wrong one.
Match match(const Plan& plan, const Fabric& fabric, const std::string& anchor);

}  // namespace ibscope::fabric
