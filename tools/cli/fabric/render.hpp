#pragma once

#include "fabric/findings.hpp"
#include "json.hpp"

namespace ibscope::cli {

// A fabric and, if it was compared with something, the outcome.
struct FabricView {
  const fabric::Fabric& fabric;
  const fabric::Plan* plan = nullptr;
  const fabric::Match* match = nullptr;
  const std::vector<fabric::Finding>* findings = nullptr;
  bool is_brief = false;  // Without raw attributes and tables
};

Json end_json(const fabric::Fabric& fabric, fabric::End end);
Json findings_json(const FabricView& view);
std::string fabric_json(const FabricView& view);
std::string fabric_dot(const FabricView& view);

}  // namespace ibscope::cli
