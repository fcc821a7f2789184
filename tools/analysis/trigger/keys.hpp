#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/json.hpp"
#include "ibscope/trigger/variable.hpp"

// How a run and an explanation tell of a trigger's keys.
namespace ibscope::analysis {

inline Json key_json(const std::optional<trigger::NamedKey>& key) {
  if (!key) return {};
  Json fields = Json::object();
  for (const auto& [name, value] : key->fields) fields[name] = value;
  return {{"name", key->name}, {"fields", fields}, {"text", key->text()}};
}

inline std::string lost_keys_text(std::uint64_t lost, bool was_disarmed) {
  return fmt::format("a key found no room {} time(s), so the trigger may have missed{}", lost,
                     was_disarmed ? "; a step then depended on a lost key, which disarmed it" : "");
}

}  // namespace ibscope::analysis
