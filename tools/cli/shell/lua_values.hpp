#pragma once

#include <string>

#include "json.hpp"

struct lua_State;

namespace ibscope::cli::shell {

void push_json(lua_State* state, const Json& value);
// A call of the shell becomes its name. Throws InputError for what JSON cannot hold.
Json json_at(lua_State* state, int index);
// Gives a table's members with numbers for keys, and then those with names.
std::pair<Json, Json> members_at(lua_State* state, int index);

// As a user would type it, and safe for a terminal.
std::string lua_text(const Json& value);

}  // namespace ibscope::cli::shell
