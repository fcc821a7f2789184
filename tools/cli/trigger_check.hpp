#pragma once

#include <string>

#include "ibscope/trace/reader.hpp"
#include "json.hpp"

namespace ibscope::cli {

enum class CheckFormat : std::uint8_t { kText, kJson, kDot, kRegisters };

// Gives the exit status: 1 if a state cannot be reached, or no reachable state fires.
int check_trigger(const trigger::Program& program, const trigger::Capacity& capacity,
                  CheckFormat format);

// Gives the exit status: 1 if the trigger does not fire on the trace.
int explain_trigger(const trigger::Program& program, trace::Reader& reader,
                    const std::string& trace_path, bool json);

// What `trigger check --json` prints.
Json trigger_json(const trigger::Program& program, const trigger::Image& image);

}  // namespace ibscope::cli
