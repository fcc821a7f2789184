#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include "ibscope/command_files.hpp"
#include "manual.hpp"

namespace ibscope::cli {
namespace {

CLI::Option* add_option(CLI::App& app, const std::string& names, const std::string& value_name,
                        const std::string& help, const Command::Setter& set, std::string* given) {
  const std::string long_name = names.substr(names.rfind(',') + 1);
  const auto set_each = [set, long_name, given](const CLI::results_t& values) {
    if (given != nullptr) *given = long_name;
    try {
      for (const std::string& value : values) set(value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", long_name, error.what()));
    }
    return true;
  };
  return app.add_option(names, set_each, help)->type_name(value_name);
}

int parse_and_run(CLI::App& app, int argc, char** argv, const std::function<int()>& chosen) {
  // For the build, and for the shell's completion.
  const std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  if (words.size() == 2 && words[0] == "--man-pages") return write_man_pages(app, words[1]), kDone;
  if (!words.empty() && words[0] == "--complete")
    return std::fputs(completions(app, std::span(words).subspan(1)).c_str(), stdout), kDone;
  // Some options read their files while they are parsed.
  begin_command(false);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::string command;
    for (auto next = app.get_subcommands(); !next.empty(); next = next.front()->get_subcommands())
      command += next.front()->get_name() + " ";
    throw InputError(fmt::format("{}; see 'ibscope {}--help'", printable(error.what()), command));
  }
  if (!chosen) {
    std::fputs(app.help().c_str(), stderr);
    return kBadInput;
  }
  return chosen();
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& summary) {
  return Command(*app_->add_subcommand(name, summary), *chosen_);
}

Command& Command::group(const std::string& heading) {
  app_->option_defaults()->group(heading);
  return *this;
}

Command& Command::required(const std::string& names, const std::string& value_name,
                           const std::string& help, const Setter& set) {
  add_option(*app_, names, value_name, help, set, given_)->required();
  return *this;
}

Command& Command::option(const std::string& names, const std::string& value_name,
                         const std::string& help, const Setter& set) {
  add_option(*app_, names, value_name, help, set, given_);
  return *this;
}

Command& Command::repeated(const std::string& names, const std::string& value_name,
                           const std::string& help, const Setter& set) {
  CLI::Option* const option = add_option(*app_, names, value_name, help, set, given_)->take_all();
  if (!names.starts_with('-')) option->expected(0, -1)->allow_extra_args();
  return *this;
}

Command& Command::flag(const std::string& names, const std::string& help, bool& value) {
  app_->add_flag(names, value, help);
  return *this;
}

Command& Command::options(const capture::Options& list) {
  for (const capture::Option& one : list.all()) {
    const std::string name = "--" + one.name;
    if (!one.heading.empty()) group(one.heading);
    if (one.flag != nullptr) {
      flag(name, one.help, *one.flag);
    } else if (one.is_repeated) {
      repeated(name, one.value_name, one.help, one.set);
    } else {
      option(name, one.value_name, one.help, one.set);
    }
  }
  return *this;
}

Command Command::noting(std::string& given) const {
  Command copy = *this;
  copy.given_ = &given;
  return copy;
}

Command& Command::rest(const std::string& name, const std::string& help,
                       std::vector<std::string>& words, bool is_required) {
  app_->positionals_at_end();
  app_->add_option(name, words, help)->required(is_required)->type_name("");
  return *this;
}

Command& Command::footer(const std::string& text) {
  app_->footer(text);
  return *this;
}

void Command::runs(const std::function<int()>& action) {
  app_->callback([chosen = chosen_, action] { *chosen = action; });
}

int run_words(const std::string& program, std::vector<std::string> words,
              const std::function<void(Command&)>& add_commands) {
  CLI::App app("", program);
  app.require_subcommand(1);
  std::function<int()> chosen;
  Command root(app, chosen);
  add_commands(root);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success&) {
    throw InputError(app.help());
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see '{} --help'", printable(error.what()), program));
  }
  return chosen();
}

void report(std::string_view message) {
  std::fflush(stdout);
  std::fputs(fmt::format("ibscope: {}\n", message).c_str(), stderr);
}

int run_command_line(int argc, char** argv, const std::function<void(Command&)>& add_commands) {
  try {
    CLI::App app("An open InfiniBand protocol analyzer", "ibscope");
    app.set_version_flag("--version", "ibscope " IBSCOPE_VERSION);
    app.require_subcommand(0, 1);
    std::function<int()> chosen;
    Command root(app, chosen);
    add_commands(root);
    const int status = parse_and_run(app, argc, argv, chosen);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw IoError(fmt::format("cannot write to stdout: {}", std::strerror(errno)));
    }
    return status;
  } catch (const InputError& error) {
    report(error.what());
    return kBadInput;
  } catch (const std::bad_alloc&) {
    report("out of memory");
    return kIoFailure;
  } catch (const std::exception& error) {
    report(error.what());
    return kIoFailure;
  }
}

}  // namespace ibscope::cli
