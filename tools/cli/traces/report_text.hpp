#pragma once

#include <string>

#include "json.hpp"

// Each report's JSON, for people.
namespace ibscope::cli {

std::string errors_text(const Json& report);
std::string timing_text(const Json& report);
std::string usage_text(const Json& report);
std::string credits_text(const Json& report);
std::string connections_text(const Json& report);
std::string ualink_text(const Json& report);

std::string format_bit_rate(double bits_per_second);

}  // namespace ibscope::cli
