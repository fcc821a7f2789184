#include "analysis/scripts/script.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <lua.hpp>

#include "ibscope/text.hpp"

namespace ibscope::analysis {
namespace {

using protocol::Field;
using protocol::Format;
using protocol::Subject;

constexpr const char* kObjectType = "packet or row";
constexpr std::size_t kLongestText = 1000;
constexpr std::size_t kMostFramesInOneFailure = 100;
constexpr std::size_t kMostCached = 1000;
constexpr std::size_t kMostPrinted = 16 << 20;

std::string_view text_at(lua_State* state, int index) {
  std::size_t size = 0;
  const char* const text = luaL_checklstring(state, index, &size);
  return {text, size};
}

void push(lua_State* state, std::string_view text) {
  lua_pushlstring(state, text.data(), text.size());
}
void push(lua_State* state, Bytes bytes) {
  lua_pushlstring(state, reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

// False if the subject lacks the field.
bool push_field(lua_State* state, const Field& field, const Subject& subject) {
  if (field.format == Format::kBytes) {
    const Bytes bytes = bytes_of_field(field, subject);
    if (!bytes.empty()) push(state, bytes);
    return !bytes.empty();
  }
  if (is_text(field.format)) {
    const auto text = text_of(field, subject);
    if (text) push(state, *text);
    return text.has_value();
  }
  if (field.format != Format::kInteger && field.format != Format::kFlag &&
      field.format != Format::kSeconds) {
    std::string text;
    const bool is_present = append_field(text, field, subject);
    if (is_present) push(state, text);
    return is_present;
  }
  const auto value = value_of(field, subject);
  if (!value) return false;
  if (field.format == Format::kFlag) {
    lua_pushboolean(state, *value != 0);
  } else if (field.format == Format::kSeconds) {
    lua_pushnumber(state, static_cast<double>(*value) / 1e9);
  } else {
    lua_pushinteger(state, static_cast<lua_Integer>(*value));
  }
  return true;
}

bool any_view(const Script::Argument& argument, const std::function<bool(const Subject&)>& visit) {
  return argument.row != nullptr ? argument.row->any_view(visit) : visit(*argument.packet);
}

std::uint64_t frame_of(const Script::Argument& argument) {
  return argument.row != nullptr      ? argument.row->first.frame()
         : argument.packet != nullptr ? argument.packet->frame
                                      : 0;
}

}  // namespace

template <int (Script::*Method)(lua_State*)>
int Script::entry(lua_State* state) {
  const HostCall host;
  try {
    return (static_cast<Script*>(lua_touserdata(state, lua_upvalueindex(1)))->*Method)(state);
  } catch (const InputError& error) {
    return luaL_error(state, "%s", error.what());
  }
}

Script::Script(const ScriptText& text, bool trusted, Fail fail)
    : sandbox_(printable(text.name.substr(0, kLongestText)), trusted), fail_(std::move(fail)) {
  const std::string chunk_name = "@" + name();
  std::string_view source = text.source;
  if (source.starts_with("#!")) source.remove_prefix(std::min(source.find('\n'), source.size()));
  sandbox_.run([&](lua_State* state) {
    add_functions(state);
    if (luaL_loadbufferx(state, source.data(), source.size(), chunk_name.c_str(), "t") != LUA_OK)
      lua_error(state);
    lua_call(state, 0, 0);
  });
}

void Script::add_functions(lua_State* state) {
  const auto add = [&](int table, const char* name, lua_CFunction function) {
    lua_pushlightuserdata(state, this);
    lua_pushcclosure(state, function, 1);
    lua_setfield(state, table, name);
  };
  lua_pushglobaltable(state);
  add(1, "print", entry<&Script::print>);
  if (fail_) add(1, "fail", entry<&Script::fail>);
  luaL_newmetatable(state, kObjectType);
  add(2, "__index", entry<&Script::index>);
  add(2, "matches", entry<&Script::matches>);
  add(2, "values", entry<&Script::values>);
  lua_pushboolean(state, 0);
  lua_setfield(state, 2, "__metatable");
}

bool Script::defines(const char* function) {
  bool is_defined = false;
  sandbox_.run([&](lua_State* state) { is_defined = lua_getglobal(state, function) != LUA_TNIL; });
  return is_defined;
}

std::string Script::call(const char* function, const Argument& argument) {
  argument_ = &argument;
  ++calls_;
  std::string result;
  sandbox_.run([&](lua_State* state) {
    lua_getglobal(state, function);
    const bool has_object = argument.packet != nullptr || argument.row != nullptr;
    if (has_object) {
      *static_cast<std::uint64_t*>(lua_newuserdatauv(state, sizeof calls_, 0)) = calls_;
      luaL_setmetatable(state, kObjectType);
    }
    lua_call(state, has_object ? 1 : 0, 1);
    const HostCall host;
    if (lua_isstring(state, -1) != 0) result = text_at(state, -1).substr(0, kLongestText);
  });
  argument_ = nullptr;
  return result;
}

const Script::Argument& Script::argument_at(lua_State* state, int index) const {
  if (*static_cast<const std::uint64_t*>(luaL_checkudata(state, index, kObjectType)) != calls_ ||
      argument_ == nullptr)
    throw InputError("this packet or row is from an earlier call; keep its fields instead");
  return *argument_;
}

const Field& Script::field_at(lua_State* state, int index) {
  const std::string_view name = text_at(state, index);
  if (const auto known = fields_.find(name); known != fields_.end()) return *known->second;
  const std::string_view wanted = name.substr(0, kLongestText);
  const Field* const field = protocol::find_field_or_row_field(wanted, argument_->description());
  if (field == nullptr)
    throw InputError(protocol::describe_unknown(wanted, argument_->description()));
  if (fields_.size() < kMostCached) fields_.emplace(name, field);
  return *field;
}

int Script::index(lua_State* state) {
  const Argument& argument = argument_at(state, 1);
  const std::string_view name = text_at(state, 2);
  if (name == "matches" || name == "values")
    return luaL_getmetafield(state, 1, lua_tostring(state, 2)) != LUA_TNIL;
  if (name == "data" && argument.data) {
    push(state, *argument.data);
    return 1;
  }
  const Field& field = field_at(state, 2);
  return any_view(argument, [&](const Subject& view) { return push_field(state, field, view); });
}

int Script::values(lua_State* state) {
  const Argument& argument = argument_at(state, 1);
  const Field& field = field_at(state, 2);
  lua_newtable(state);
  lua_Integer count = 0;
  any_view(argument, [&](const Subject& view) {
    if (push_field(state, field, view)) lua_rawseti(state, -2, ++count);
    return argument.row == nullptr || !argument.row->repeats(field);
  });
  return 1;
}

int Script::matches(lua_State* state) {
  const Argument& argument = argument_at(state, 1);
  const std::string_view text = text_at(state, 2);
  auto known = expressions_.find(text);
  if (known == expressions_.end()) {
    if (text.size() > kLongestText)
      throw InputError(fmt::format("an expression here has at most {} bytes", kLongestText));
    if (expressions_.size() == kMostCached) expressions_.clear();
    known =
        expressions_
            .emplace(text, trigger::Expression::parse(text, "expression", argument.description()))
            .first;
  }
  lua_pushboolean(
      state, any_view(argument, [&](const Subject& view) { return known->second.matches(view); }));
  return 1;
}

int Script::fail(lua_State* state) {
  const std::string_view message = text_at(state, 1);
  std::vector<std::uint64_t> frames;
  for (int i = 2; i <= lua_gettop(state) && frames.size() < kMostFramesInOneFailure; ++i)
    frames.push_back(lua_isuserdata(state, i) != 0 ? frame_of(argument_at(state, i))
                                                   : luaL_checkinteger(state, i));
  if (frames.empty() && argument_ != nullptr) frames.push_back(frame_of(*argument_));
  std::erase(frames, 0);
  fail_(std::string(message.substr(0, kLongestText)), std::move(frames));
  return 0;
}

// To stderr, since stdout is for results. It calls no __tostring, which could be stuck in a
// HostCall.
int Script::print(lua_State* state) {
  std::string line;
  for (int i = 1; i <= lua_gettop(state) && line.size() < kLongestText; ++i) {
    if (i > 1) line += '\t';
    line += lua_isstring(state, i) != 0 ? printable(text_at(state, i).substr(0, kLongestText))
            : lua_isboolean(state, i)   ? (lua_toboolean(state, i) != 0 ? "true" : "false")
                                        : luaL_typename(state, i);
  }
  printed_ += line.size() + 1;
  if (printed_ > kMostPrinted) throw InputError("it has printed more than 16 MiB");
  std::fputs((line + '\n').c_str(), stderr);
  return 0;
}

}  // namespace ibscope::analysis
