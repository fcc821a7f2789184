#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/text.hpp"
#include "ibscope/trigger/expression.hpp"

namespace ibscope::trigger {

// What a trigger file has named, in lower case.
struct Scope {
  [[nodiscard]] std::optional<std::size_t> find(Variable::Type type, std::string_view name) const {
    const auto found = std::ranges::find_if(variables, [&](const Variable& variable) {
      return variable.type == type && variable.name == lower_case(name);
    });
    return found == variables.end() ? std::nullopt
                                    : std::optional<std::size_t>(found - variables.begin());
  }

  const protocol::Description* description = nullptr;  // It has the user's own fields
  std::map<std::string, Expression> events;
  std::vector<std::string> states;
  std::vector<Variable> variables;  // Their keys' widths are known from their first entry on
  std::vector<EntryPointer> entries;
};

}  // namespace ibscope::trigger
