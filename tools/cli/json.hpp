#pragma once

#include "analysis/json.hpp"
#include "ibscope/trigger/image.hpp"

namespace ibscope::cli {

using analysis::dump;
using analysis::Json;
using analysis::or_null;

inline Json capacity_json(const trigger::Capacity& capacity) {
  return {{"comparators", capacity.comparators},
          {"gates", capacity.gates},
          {"terms", capacity.terms},
          {"events", capacity.events},
          {"states", capacity.states},
          {"counters", capacity.counters},
          {"timers", capacity.timers},
          {"values", capacity.values}};
}

}  // namespace ibscope::cli
