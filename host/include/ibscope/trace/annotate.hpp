#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

inline constexpr std::size_t kLongestComment = 65'000;

// What is absent stays as it is, and what is empty is removed.
struct Annotations {
  std::optional<std::string> comment;
  // By frame. Each replaces that frame's markers, and leaves its trigger comment.
  std::map<std::uint64_t, std::string> markers;
  // Makes the new assignments from the old ones.
  std::function<std::string(const std::string&)> assignments;
};

// Changes a pcapng file, and keeps every other byte of it. The new file is written beside the old
// one and then takes its place, and two programs take turns. Throws InputError or IoError.
void annotate(const std::string& path, const Annotations& changes);

}  // namespace ibscope::trace
