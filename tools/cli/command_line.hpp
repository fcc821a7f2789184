#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/observer.hpp"
#include "capture/option.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace CLI {
class App;
}

namespace ibscope::cli {

using capture::parse_between;
using capture::parse_choice;
using capture::parse_either;
using capture::store;

enum ExitStatus : int { kDone = 0, kAnswerIsNo = 1, kBadInput = 2, kIoFailure = 3 };

// A thin face of CLI11, which is too slow to compile once per command. An InputError from a
// setter is reported with the option's name.
class Command {
 public:
  using Setter = capture::Option::Setter;

  explicit Command(CLI::App& app, std::function<int()>& chosen) : app_(&app), chosen_(&chosen) {}

  Command subcommand(const std::string& name, const std::string& summary);
  // Options that are added from now on are listed under this heading.
  Command& group(const std::string& heading);
  // A name without a dash is a positional argument.
  Command& required(const std::string& names, const std::string& value_name,
                    const std::string& help, const Setter& set);
  Command& option(const std::string& names, const std::string& value_name, const std::string& help,
                  const Setter& set);
  // An option that may be given many times, or any number of positional arguments;
  // the setter gets each value.
  Command& repeated(const std::string& names, const std::string& value_name,
                    const std::string& help, const Setter& set);
  Command& flag(const std::string& names, const std::string& help, bool& value);
  // Adds each as --NAME. One that has a heading starts a group().
  Command& options(const capture::Options& list);
  // The same command, but an option that is added through it and given leaves its name in `given`.
  [[nodiscard]] Command noting(std::string& given) const;
  // Takes all from `--`, or from the first word that is no option, to the end.
  Command& rest(const std::string& name, const std::string& help, std::vector<std::string>& words,
                bool is_required = true);
  Command& footer(const std::string& text);
  void runs(const std::function<int()>& action);

 private:
  CLI::App* app_;
  std::function<int()>* chosen_;
  std::string* given_ = nullptr;
};

// Parses the arguments, runs the chosen command, and turns errors into messages and a status.
int run_command_line(int argc, char** argv, const std::function<void(Command&)>& add_commands);

// Runs one of the commands for words that come from elsewhere. Asking for help throws it.
int run_words(const std::string& program, std::vector<std::string> words,
              const std::function<void(Command&)>& add_commands);

// Prints a message on stderr, after the program's name.
void report(std::string_view message);

// Prints each notice of the capture library as a message.
class NoticePrinter : public capture::Observer {
 public:
  void notice(const std::string& text) override { report(text); }
};

}  // namespace ibscope::cli
