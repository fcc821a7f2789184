#pragma once

#include <memory>
#include <string>
#include <vector>

struct lua_State;

namespace ibscope::cli::shell {

class Context;

// The text of a script. Throws InputError unless it compiles.
std::string read_script(const std::string& path);

// Lua with all its libraries, and the shell's calls.
class Interpreter {
 public:
  enum class Outcome : std::uint8_t { kPassed, kFailed, kIncomplete };

  // `arguments` become `arg`, from 0 on.
  Interpreter(Context& context, const std::vector<std::string>& arguments);

  // Both report an error on stderr.
  bool run_script(const std::string& path, const std::string& text);
  // Prints the values of an expression. If more may follow, half a statement is no error.
  Outcome run_line(const std::string& text, std::size_t lines_before, bool more_may_follow);

  // Global names, and the parameters of the call that the line is inside, that start with the word.
  [[nodiscard]] std::vector<std::string> completions(const std::string& line_before,
                                                     const std::string& word) const;

 private:
  bool run(int results);
  void report_error();

  Context& context_;
  std::unique_ptr<lua_State, void (*)(lua_State*)> state_;
  std::vector<std::string> arguments_;
};

}  // namespace ibscope::cli::shell
