#include "shell/lua_values.hpp"

#include <fmt/format.h>

#include <lua.hpp>
#include <map>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::cli::shell {
namespace {

constexpr int kDeepestTable = 16;
constexpr lua_Integer kMostValues = 1'000'000;

class Converter {
 public:
  explicit Converter(lua_State* state) : state_(state) {}

  Json value(int index, int depth) {
    if (++values_ > kMostValues)
      throw InputError(fmt::format("there are over {} values", kMostValues));
    lua_Integer whole = 0;
    int is_whole = 0;
    switch (lua_type(state_, index)) {
      case LUA_TNIL:
        return {};
      case LUA_TBOOLEAN:
        return lua_toboolean(state_, index) != 0;
      case LUA_TNUMBER:
        whole = lua_tointegerx(state_, index, &is_whole);
        return is_whole != 0 ? Json(whole) : Json(lua_tonumber(state_, index));
      case LUA_TSTRING:
        return text(index);
      case LUA_TTABLE:
        return table(index, depth);
      default:
        return call_name(index);
    }
  }

  std::pair<Json, Json> members(int index, int depth) {
    if (depth == kDeepestTable)
      throw InputError(fmt::format("tables nest over {} deep", kDeepestTable));
    luaL_checkstack(state_, 4, nullptr);
    index = lua_absindex(state_, index);
    Json listed = Json::array();
    std::map<std::string, Json> named;
    for (lua_pushnil(state_); lua_next(state_, index) != 0; lua_pop(state_, 1)) {
      const lua_Integer place = lua_isinteger(state_, -2) != 0 ? lua_tointeger(state_, -2) : 0;
      if (place >= 1 && place <= kMostValues) {
        values_ += std::max<lua_Integer>(0, place - 1 - static_cast<lua_Integer>(listed.size()));
        listed[place - 1] = value(-1, depth + 1);
      } else if (lua_type(state_, -2) == LUA_TSTRING) {
        named[text(-2)] = value(-1, depth + 1);
      } else {
        throw InputError("a table's keys must be names, or numbers from 1 on");
      }
    }
    return {listed, Json::object_t(named.begin(), named.end())};
  }

 private:
  [[nodiscard]] std::string text(int index) const {
    std::size_t bytes = 0;
    const char* const characters = lua_tolstring(state_, index, &bytes);
    return {characters, bytes};
  }

  Json table(int index, int depth) {
    auto [listed, named] = members(index, depth);
    if (!listed.empty() && !named.empty())
      throw InputError("a table here is a list or has names, not both");
    return named.empty() ? listed : named;
  }

  // The second upvalue of a call is its name.
  Json call_name(int index) {
    if (lua_iscfunction(state_, index) == 0 || lua_getupvalue(state_, index, 2) == nullptr ||
        lua_type(state_, -1) != LUA_TSTRING) {
      throw InputError("a function, a coroutine or a file is no value here");
    }
    Json name = text(-1);
    lua_pop(state_, 1);
    return name;
  }

  lua_State* state_;
  lua_Integer values_ = 0;
};

}  // namespace

Json json_at(lua_State* state, int index) { return Converter(state).value(index, 0); }

std::pair<Json, Json> members_at(lua_State* state, int index) {
  return Converter(state).members(index, 0);
}

void push_json(lua_State* state, const Json& value) {
  luaL_checkstack(state, 3, nullptr);
  if (value.is_structured()) {
    lua_newtable(state);
    lua_Integer place = 0;
    for (auto member = value.begin(); member != value.end(); ++member) {
      value.is_array() ? lua_pushinteger(state, ++place) : push_json(state, member.key());
      push_json(state, *member);
      lua_rawset(state, -3);
    }
  } else if (const auto* const text = value.get_ptr<const std::string*>()) {
    lua_pushlstring(state, text->data(), text->size());
  } else if (value.is_number_integer()) {
    lua_pushinteger(state, value.get<lua_Integer>());
  } else if (value.is_number()) {
    lua_pushnumber(state, value);
  } else {
    value.is_boolean() ? lua_pushboolean(state, value == true) : lua_pushnil(state);
  }
}

std::string lua_text(const Json& value) {
  if (value.is_string()) return fmt::format("\"{}\"", printable(value.get<std::string>()));
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  if (!value.is_structured()) return value.is_null() ? "nil" : value.dump();
  std::vector<std::string> parts;
  for (auto member = value.begin(); member != value.end(); ++member)
    parts.push_back((value.is_array() ? "" : printable(member.key()) + " = ") + lua_text(*member));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

}  // namespace ibscope::cli::shell
