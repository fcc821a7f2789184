#pragma once

#include <string>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::cli {

// The ways in which `decode` shows an event. Each appends one line, without its end.
void append_summary(std::string& line, const protocol::Subject& subject);
// Every header field that the event has, under its own name.
void append_json(std::string& line, const protocol::Subject& subject);
void append_json(std::string& line, const protocol::Subject& subject,
                 std::span<const protocol::Field* const> fields);
void append_columns(std::string& line, const protocol::Subject& subject,
                    std::span<const protocol::Field* const> fields);

}  // namespace ibscope::cli
