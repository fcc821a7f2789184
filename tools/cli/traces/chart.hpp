#pragma once

#include <string>

#include "json.hpp"

// A report's series as a file.
namespace ibscope::cli {

std::string series_csv(const Json& series);

struct Chart {
  std::string title;
  std::string_view key_part;  // Each member with this in its name is a line
  std::string (*format)(double value);
};

std::string series_svg(const Json& series, const Chart& chart);

}  // namespace ibscope::cli
