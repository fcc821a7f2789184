#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/assignments.hpp"
#include "analysis/row.hpp"
#include "analysis/scripts/sandbox.hpp"

namespace ibscope::analysis {

// A Lua script with the functions of docs/guide/verify.md. Each method throws ScriptError.
class Script {
 public:
  using Fail = std::function<void(std::string message, std::vector<std::uint64_t> frames)>;

  // A packet or a row, as the script gets it.
  struct Argument {
    [[nodiscard]] const protocol::Description* description() const {
      return row != nullptr ? row->first.description() : packet->record.description;
    }

    const protocol::Subject* packet = nullptr;
    const Row* row = nullptr;
    std::optional<Bytes> data;
  };

  // Runs its top level. Without `fail`, the script has no such function.
  Script(const ScriptText& text, bool trusted, Fail fail);

  bool defines(const char* function);
  // Gives its result, if that is text.
  std::string call(const char* function, const Argument& argument);

  [[nodiscard]] bool is_spent() const { return sandbox_.is_spent(); }
  [[nodiscard]] const std::string& name() const { return sandbox_.name(); }

 private:
  template <int (Script::*Method)(lua_State*)>
  static int entry(lua_State* state);
  void add_functions(lua_State* state);

  const Argument& argument_at(lua_State* state, int index) const;
  int index(lua_State* state);
  int matches(lua_State* state);
  int values(lua_State* state);
  int fail(lua_State* state);
  int print(lua_State* state);
  const protocol::Field& field_at(lua_State* state, int index);

  Sandbox sandbox_;
  Fail fail_;
  const Argument* argument_ = nullptr;
  std::uint64_t calls_ = 0;  // An object is its call's number, and good only in that call
  std::size_t printed_ = 0;
  std::map<std::string, const protocol::Field*, std::less<>> fields_;
  std::map<std::string, trigger::Expression, std::less<>> expressions_;
};

}  // namespace ibscope::analysis
