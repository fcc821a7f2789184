#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace ibscope::analysis {

using Json = nlohmann::ordered_json;

// On one line, in ASCII. Bytes that are not UTF-8 are replaced.
inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// For text from a file, which may be anything. Null unless it is a shallow object.
inline Json parse_object(const std::string& text) {
  constexpr int kDeepest = 8;
  const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= kDeepest; };
  Json json = text.size() <= 4 << 20 ? Json::parse(text, shallow, false) : Json();
  return json.is_object() ? json : Json();
}

// A member of what may be no object at all: 0 or empty unless it has that type.
inline std::uint64_t count_in(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_number_unsigned() ? found->get<std::uint64_t>() : 0;
}
inline std::string text_in(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace ibscope::analysis
