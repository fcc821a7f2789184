#pragma once

#include <string>

#include "analysis/json.hpp"

// Each report's JSON, for people.
namespace ibscope::analysis {

std::string errors_text(const Json& report);
std::string timing_text(const Json& report);
std::string usage_text(const Json& report);
std::string credits_text(const Json& report);
std::string connections_text(const Json& report);

std::string format_bit_rate(double bits_per_second);
// Which times the report covers.
std::string span_line(const Json& report);

// A value as the cell of a table. Null is a dash.
namespace cell {
std::string plain(const Json& value);
std::string duration(const Json& ns);
std::string rate(const Json& bits_per_second);
std::string share(const Json& fraction);
}  // namespace cell

}  // namespace ibscope::analysis
