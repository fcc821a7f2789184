#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ibscope::probe {

// A name without a dot or a slash is that of a ready probe, which comes with ibscope, such as axi4.
inline bool is_ready_name(std::string_view name) {
  return name.find_first_of("./") == std::string_view::npos;
}

// A file counts from `folder`. Throws InputError, with the names of the ready probes.
std::string path_of_probe(const std::string& name, const std::filesystem::path& folder = {});

}  // namespace ibscope::probe
