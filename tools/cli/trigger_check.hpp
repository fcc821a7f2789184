#pragma once

#include <string>

#include "ibscope/trigger/image.hpp"
#include "json.hpp"

namespace ibscope::cli {

enum class CheckFormat : std::uint8_t { kText, kJson, kDot, kRegisters };

// Gives the exit status: 1 if a state cannot be reached, or no reachable state fires.
int check_trigger(const trigger::Program& program, const trigger::Capacity& capacity,
                  CheckFormat format);

// What `trigger check --json` prints.
Json trigger_json(const trigger::Program& program, const trigger::Image& image);

}  // namespace ibscope::cli
