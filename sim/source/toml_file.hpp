#pragma once

#include <toml++/toml.h>

#include <span>
#include <string>
#include <string_view>

namespace ibscope::sim {

// A TOML file of up to 1 MiB. Throws InputError with the file, the line and the cause.
toml::table read_toml_file(const std::string& path);

// "unknown key 'x'", with the closest of the known ones, or else with all of them.
std::string describe_unknown_key(std::string_view key, std::span<const std::string_view> known);

}  // namespace ibscope::sim
