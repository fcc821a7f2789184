#pragma once

#include <string>
#include <string_view>

#include "fabric/plan.hpp"

namespace ibscope::fabric {

// With the types of systems that Debian's ibutils describes.
inline Plan plan_from(std::string_view text) {
  static const Netlists kNetlists(std::vector<std::string>{});
  return parse_plan("plan", text, kNetlists);
}

// The same text if it lacks `old`.
inline std::string replaced(std::string text, std::string_view old, std::string_view with) {
  if (const std::size_t at = text.find(old); at != std::string::npos)
    text.replace(at, old.size(), with);
  return text;
}

}  // namespace ibscope::fabric
