#pragma once

#include <span>
#include <string>
#include <vector>

#include "json.hpp"

// A report's series as a file.
namespace ibscope::cli {

std::string series_csv(const Json& series);

struct Chart {
  std::string title;
  std::vector<std::string_view> key_parts;  // Each member with one of these in its name is a line
  std::string (*format)(double value);
};

// One below the other. Any but the first is left out if it has no lines.
std::string series_svg(const Json& series, std::span<const Chart> charts);

}  // namespace ibscope::cli
