#pragma once

#include <optional>
#include <string>
#include <vector>

#include "json.hpp"
#include "update/target.hpp"

namespace ibscope::cli {

struct AnalyzerStatus {
  static AnalyzerStatus of(update::Controller& controller);

  std::string name;
  update::State state;
  std::optional<trigger::Capacity> capacity;  // Unless it cannot capture
};

Json status_json(const AnalyzerStatus& status);
std::string serial_text(const update::State& state);

// `update status`, which gives the exit status.
int print_status(UpdateTarget& target, bool json);
int print_fleet_status(std::vector<UpdateTarget>& targets, bool json);

}  // namespace ibscope::cli
