#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "ibscope/trigger/image.hpp"

namespace ibscope::cli {

using Json = nlohmann::ordered_json;

// On one line, in ASCII. Bytes that are not UTF-8 are replaced.
inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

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
