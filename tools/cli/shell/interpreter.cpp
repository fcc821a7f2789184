#include "shell/interpreter.hpp"

#include <cstdio>
#include <lua.hpp>

#include "shell/call.hpp"
#include "shell/lua_values.hpp"

namespace ibscope::cli::shell {
namespace {

constexpr std::size_t kLongestScript = 16 << 20;
constexpr int kInstructionsPerLook = 10'000;

Context*& context_of(lua_State* state) { return *static_cast<Context**>(lua_getextraspace(state)); }

// From here on it raises an error at each instruction, so that pcall() cannot hold out.
void look_for_stop(lua_State* state, lua_Debug* /*where*/) {
  const bool must_stop = context_of(state)->must_stop();
  lua_sethook(state, look_for_stop, LUA_MASKCOUNT, must_stop ? 1 : kInstructionsPerLook);
  if (must_stop) luaL_error(state, "interrupted");
}

// Unwinds, so that a recording is saved.
int exit_script(lua_State* state) {
  context_of(state)->exit_status = lua_isboolean(state, 1)
                                       ? lua_toboolean(state, 1) == 0
                                       : static_cast<int>(luaL_optinteger(state, 1, 0));
  // The error may end no more than a coroutine.
  lua_rawgeti(state, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  lua_sethook(lua_tothread(state, -1), look_for_stop, LUA_MASKCOUNT, 1);
  look_for_stop(state, nullptr);
  return 0;
}

Json perform(lua_State* state, const Call& call) {
  Json positional = Json::array();
  Json named = Json::object();
  if (lua_gettop(state) == 1 && lua_istable(state, 1)) {
    std::tie(positional, named) = members_at(state, 1);
  } else {
    for (int i = 1; i <= lua_gettop(state); ++i) positional.push_back(json_at(state, i));
  }
  Arguments arguments(*context_of(state), call, positional, std::move(named));
  return call.run(arguments);
}

int enter_call(lua_State* state) {
  const Call& call = *static_cast<const Call*>(lua_touserdata(state, lua_upvalueindex(1)));
  Json result;
  try {
    result = perform(state, call);
  } catch (const std::exception& error) {
    return luaL_error(state, "%s", failure_text(call, error).c_str());
  }
  if (!call.gives_many) {
    push_json(state, result);
    return 1;
  }
  for (const Json& member : result) push_json(state, member);
  return static_cast<int>(result.size());
}

// Lua says where an assert() failed only since we ask here.
int place_error(lua_State* state) {
  std::string message = luaL_tolstring(state, 1, nullptr);
  lua_Debug where{};
  for (int level = 1; lua_getstack(state, level, &where) != 0; ++level) {
    lua_getinfo(state, "Sl", &where);
    if (where.currentline <= 0) continue;
    if (!message.starts_with(where.short_src))
      message = fmt::format("{}:{}: {}", where.short_src, where.currentline, message);
    break;
  }
  constexpr std::string_view kUnknownCall = "attempt to call a nil value (global '";
  if (const auto at = message.find(kUnknownCall);
      at != std::string::npos && message.ends_with("')")) {
    const std::size_t start = at + kUnknownCall.size();
    message += suggestion(message.substr(start, message.size() - 2 - start), call_names());
  }
  lua_pushstring(state, message.c_str());
  return 1;
}

int compile(lua_State* state, std::string_view text, const std::string& name) {
  // The line end stays, so that the lines keep their numbers.
  if (text.starts_with("#!")) text.remove_prefix(std::min(text.find('\n'), text.size()));
  return luaL_loadbufferx(state, text.data(), text.size(), name.c_str(), "t");
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
       text.remove_prefix(end + 1))
    lines += printable(text.substr(0, end)) + '\n';
  return lines + printable(text);
}

bool is_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
  });
}

// Lua counts the lines of each statement from 1, so its name has the number of those before it.
std::string with_input_line(const char* message) {
  std::size_t before = 0;
  std::size_t line = 0;
  int length = 0;
  if (std::sscanf(message, "stdin+%zu:%zu%n", &before, &line, &length) != 2) return message;
  return fmt::format("stdin:{}{}", before + line, message + length);
}

// The name of a call is a command too, and so is "help" before one.
std::string as_expression(const std::string& text) {
  constexpr std::string_view kHelp = "help ";
  const std::string_view words = trim(text);
  if (words.starts_with(kHelp) && is_name(trim(words.substr(kHelp.size()))))
    return fmt::format("help '{}'", trim(words.substr(kHelp.size())));
  return find_call(words) != nullptr ? text + "()" : text;
}

std::string value_text(lua_State* state, int index) {
  const int top = lua_gettop(state);
  try {
    if (!lua_isfunction(state, index)) return lua_text(json_at(state, index));
  } catch (const InputError&) {
    lua_settop(state, top);
  }
  return luaL_typename(state, index);
}

// The name before the innermost bracket that is open.
std::string open_call(const std::string& line) {
  int depth = 0;
  for (std::size_t i = line.size(); i-- > 0;) {
    depth += (line[i] == '}' || line[i] == ')') - (line[i] == '{' || line[i] == '(');
    if (depth >= 0) continue;
    const std::string before(trim(std::string_view(line).substr(0, i)));
    return before.substr(before.find_last_not_of("abcdefghijklmnopqrstuvwxyz_") + 1);
  }
  return {};
}

}  // namespace

std::string read_script(const std::string& path) {
  std::string text = read_text_file(path, kLongestScript);
  const std::unique_ptr<lua_State, void (*)(lua_State*)> state(luaL_newstate(), lua_close);
  // Lua takes this for compiled code, and its complaint would name no file.
  if (text.starts_with('\x1B'))
    throw InputError(fmt::format("{}:1: it starts with an escape character", printable(path)));
  if (compile(state.get(), text, "@" + path) != LUA_OK)
    throw InputError(printable(lua_tostring(state.get(), -1)));
  return text;
}

Interpreter::Interpreter(Context& context, const std::vector<std::string>& arguments)
    : context_(context), state_(luaL_newstate(), lua_close), arguments_(arguments) {
  lua_State* const state = state_.get();
  context_of(state) = &context;
  luaL_openlibs(state);
  for (const Topic& topic : topics()) {
    for (const Call& call : topic.calls) {
      lua_pushlightuserdata(state, const_cast<Call*>(&call));
      push_json(state, call.name);
      lua_pushcclosure(state, enter_call, 2);
      if (std::ranges::count(rdma::kSortNames, call.name.substr(0, call.name.find('_'))) != 0) {
        lua_pushvalue(state, -1);
        lua_setglobal(state, fmt::format("dat_{}", call.name).c_str());
      }
      lua_setglobal(state, std::string(call.name).c_str());
    }
  }
  const Json globals{{"rank", context.cluster.rank()},
                     {"ranks", context.cluster.size()},
                     {"backend", analysis::name_in(kBackendNames, context.options.backend)}};
  for (const auto& global : globals.items()) {
    push_json(state, global.value());
    lua_setglobal(state, global.key().c_str());
  }
  lua_newtable(state);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    push_json(state, arguments[i]);
    lua_rawseti(state, -2, static_cast<lua_Integer>(i));
  }
  lua_setglobal(state, "arg");
  lua_getglobal(state, "os");
  lua_pushcfunction(state, exit_script);
  lua_setfield(state, -2, "exit");
  if (luaL_dostring(state,
                    fmt::format("math.randomseed({:#x}, rank)", context.options.seed).c_str()))
    report_error();
  lua_settop(state, 0);
}

void Interpreter::report_error() {
  const char* const message = lua_tostring(state_.get(), -1);
  const rdma::Cluster& cluster = context_.cluster;
  if (context_.exit_status || context_.recorder_has_left()) return;
  report(
      (cluster.size() > 1 ? cluster.name_of(cluster.rank()) + ": " : "") +
      printable_lines(message != nullptr ? with_input_line(message) : "an error that is no text"));
}

// The stack holds a function and its arguments, and then its results.
bool Interpreter::run(int results) {
  lua_State* const state = state_.get();
  lua_pushcfunction(state, place_error);
  lua_insert(state, 1);
  lua_sethook(state, look_for_stop, LUA_MASKCOUNT, kInstructionsPerLook);
  const bool has_passed = lua_pcall(state, lua_gettop(state) - 2, results, 1) == LUA_OK;
  lua_remove(state, 1);
  if (!has_passed) report_error();
  return has_passed;
}

bool Interpreter::run_script(const std::string& path, const std::string& text) {
  compile(state_.get(), text, "@" + path);
  for (std::size_t i = 1; i < arguments_.size(); ++i) push_json(state_.get(), arguments_[i]);
  return run(0);
}

Interpreter::Outcome Interpreter::run_line(const std::string& text, std::size_t lines_before,
                                           bool more_may_follow) {
  lua_State* const state = state_.get();
  lua_settop(state, 0);
  const std::string name = lines_before == 0 ? "=stdin" : fmt::format("=stdin+{}", lines_before);
  const std::string expression = as_expression(text);
  if (compile(state, "return " + expression, name) != LUA_OK) {
    lua_settop(state, 0);
    if (compile(state, text, name) != LUA_OK) {
      if (more_may_follow && std::string_view(lua_tostring(state, -1)).ends_with("<eof>"))
        return Outcome::kIncomplete;
      report_error();
      return Outcome::kFailed;
    }
  }
  if (!run(LUA_MULTRET)) return Outcome::kFailed;
  std::vector<std::string> values;
  for (int i = 1; i <= lua_gettop(state); ++i) values.push_back(value_text(state, i));
  // A call that gives nothing is silent, unlike a name that is mistyped.
  if (!values.empty() && (values != std::vector<std::string>{"nil"} || is_name(trim(expression))))
    fmt::print("{}\n", fmt::join(values, ", "));
  std::fflush(stdout);
  return Outcome::kPassed;
}

std::vector<std::string> Interpreter::completions(const std::string& line_before,
                                                  const std::string& word) const {
  lua_State* const state = state_.get();
  std::vector<std::string> names;
  const auto offer = [&](const std::string& name) {
    if (name.starts_with(word)) names.push_back(name);
  };
  if (line_before.ends_with('"') || line_before.ends_with('\'')) {
    for (const rdma::Object* const object : context_.session.handles.all()) offer(object->name);
    return names;
  }
  if (const Call* const call = find_call(open_call(line_before));
      call != nullptr && !trim(line_before).ends_with('=')) {
    for (const Parameter& parameter : call->parameters) offer(fmt::format("{}=", parameter.name));
    if (!names.empty()) return names;
  }
  lua_settop(state, 0);
  lua_pushglobaltable(state);
  for (lua_pushnil(state); lua_next(state, 1) != 0; lua_pop(state, 1)) {
    if (lua_type(state, -2) == LUA_TSTRING) offer(lua_tostring(state, -2));
  }
  return names;
}

}  // namespace ibscope::cli::shell
