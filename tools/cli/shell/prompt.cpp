#include "shell/prompt.hpp"

#include <editline/readline.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstring>
#include <cwchar>
#include <filesystem>
#include <iostream>

#include "command_line.hpp"
#include "ibscope/text_decoder.hpp"
#include "terminal.hpp"

namespace ibscope::cli::shell {
namespace {

constexpr int kHistoryLines = 1000;
constexpr std::size_t kLongestStatement = 64 << 10;

// libedit's own read would miss an interrupt that comes while it echoes the key before.
int read_key(FILE* /*input*/) {
  std::mbstate_t state{};
  while (const std::optional<char> byte = read_typed_byte()) {
    wchar_t key = 0;
    const std::size_t size = std::mbrtowc(&key, &*byte, 1, &state);
    if (size <= 1) return key;
    if (size == static_cast<std::size_t>(-1)) state = {};
  }
  return EOF;
}

// libedit has one editor for the process, and callbacks without an argument.
class Editor {
 public:
  explicit Editor(const Interpreter& interpreter) {
    lua = &interpreter;
    std::setlocale(LC_CTYPE, "");
    rl_readline_name = "ibscope";
    rl_getc_function = read_key;
    rl_basic_word_break_characters = " \t\"'{}()[],;=+-*/<>#.";
    rl_completion_append_character = '\0';
    rl_attempted_completion_function = complete;
    using_history();
    stifle_history(kHistoryLines);
    const char* const state = std::getenv("XDG_STATE_HOME");
    const char* const home = std::getenv("HOME");
    if (state == nullptr && home == nullptr) return;
    history_ =
        (state != nullptr ? state : std::string(home) + "/.local/state") + "/ibscope/shell_history";
    std::error_code ignored;
    std::filesystem::create_directories(std::filesystem::path(history_).parent_path(), ignored);
    read_history(history_.c_str());
  }

  std::optional<std::string> read(const char* prompt) {
    const std::unique_ptr<char, void (*)(void*)> line(readline(prompt), std::free);
    if (!line) return std::nullopt;
    if (!trim(line.get()).empty()) {
      add_history(line.get());
      if (!history_.empty()) write_history(history_.c_str());
    }
    return line.get();
  }

 private:
  static char** complete(const char* word, int start, int /*end*/) {
    found = lua->completions(std::string(rl_line_buffer, start), word);
    rl_attempted_completion_over = 1;
    rl_completion_append_character = '\0';
    return rl_completion_matches(word, [](const char*, int index) {
      return static_cast<std::size_t>(index) < found.size() ? strdup(found[index].c_str())
                                                            : nullptr;
    });
  }

  static inline const Interpreter* lua = nullptr;
  static inline std::vector<std::string> found;
  std::string history_;
};

// The lines of a standard input that is no terminal.
class PipedLines {
 public:
  std::optional<std::string> read() {
    bool has_ended = false;
    while (!has_ended && text_.size() <= kLongestStatement && text_.find('\n') == text_.npos) {
      std::string bytes;
      int next = 0;
      while (next != '\n' && bytes.size() <= kLongestStatement && (next = std::getchar()) != EOF)
        bytes += static_cast<char>(next);
      has_ended = next == EOF;
      text_ += decoder_.decode(bytes, has_ended);
    }
    if (text_.empty()) return std::nullopt;
    std::string line = text_.substr(0, text_.find('\n'));
    text_.erase(0, line.size() + 1);
    return line;
  }

 private:
  TextDecoder decoder_;
  std::string text_;  // Decoded, and not yet given out
};

}  // namespace

bool run_prompt(Context& context, Interpreter& interpreter) {
  std::optional<Editor> editor;
  if (isatty(STDIN_FILENO) != 0) {
    editor.emplace(interpreter);
    fmt::print("ibscope shell on {}. Try help, or a, b = pair(). Ctrl-D ends it.\n",
               analysis::name_in(kBackendNames, context.options.backend));
  }
  PipedLines piped;
  bool has_passed = true;
  std::string statement;
  std::size_t lines_before = 0;  // In a pipe
  for (bool has_ended = false; !has_ended && !context.must_stop();) {
    const auto line = editor ? editor->read(statement.empty() ? "> " : ">> ") : piped.read();
    if (editor && !line) std::puts("");
    if (stop_requested()) {
      statement.clear();
      if (editor) forget_interrupt();
      continue;
    }
    has_ended = !line;
    statement += line.value_or("");
    if (statement.size() > kLongestStatement)
      throw InputError("stdin: a statement is over 64 KiB; give a longer one as a script");
    const auto outcome = interpreter.run_line(statement, lines_before, !has_ended);
    has_passed &= outcome != Interpreter::Outcome::kFailed;
    statement += '\n';
    if (outcome != Interpreter::Outcome::kIncomplete) {
      if (!editor) lines_before += std::ranges::count(statement, '\n');
      statement.clear();
    }
    if (editor) forget_interrupt();
  }
  return editor || (has_passed && !stop_requested());
}

}  // namespace ibscope::cli::shell
