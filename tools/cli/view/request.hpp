#pragma once

#include <functional>
#include <map>
#include <string>

#include "ibscope/units.hpp"
#include "json.hpp"

namespace ibscope::cli {

// The parameters of a call from the page. One that is absent is empty.
struct Request {
  [[nodiscard]] std::string text(const std::string& name) const {
    const auto found = values.find(name);
    return found == values.end() ? "" : found->second;
  }
  [[nodiscard]] std::uint64_t number(const std::string& name) const {
    return text(name).empty() ? 0 : parse_number(text(name));
  }

  std::map<std::string, std::string> values;
};

struct Route {
  bool changes = false;  // It takes POST with a JSON object, and not GET
  std::function<Json(const Request&)> answer;
};
using Routes = std::map<std::string, Route>;

}  // namespace ibscope::cli
