#include "manual.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "ibscope/trace/output_file.hpp"

namespace ibscope::cli {
namespace {

std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char one : text) {
    result += one == '\\'   ? "\\e"
              : one == '-'  ? "\\-"
              : one == '\n' ? "\n.br\n\\&"
                            : std::string(1, one);
  }
  return result;
}

// An empty group hides a thing from --help.
std::vector<const CLI::Option*> options_of(const CLI::App& command) {
  return command.get_options([](const CLI::Option* one) { return !one->get_group().empty(); });
}

std::vector<const CLI::App*> commands_of(const CLI::App& command) {
  return command.get_subcommands([](const CLI::App* one) { return !one->get_group().empty(); });
}

std::string option_list(const CLI::App& command) {
  std::string text;
  for (const CLI::Option* const option : options_of(command)) {
    text +=
        fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR{}\n{}\n",
                    roff(option->get_name(option->get_positional(), true)),
                    roff(option->get_expected_min() == 0 ? "" : option->get_type_name()),
                    option->get_required() ? " (required)" : "", roff(option->get_description()));
  }
  return command.get_footer().empty() ? text : text + ".PP\n" + roff(command.get_footer()) + '\n';
}

std::string synopsis(const std::string& name, const CLI::App& command) {
  std::string text = fmt::format("\\fB{}\\fR [\\fIoptions\\fR]", roff(name));
  for (const CLI::Option* const option : options_of(command)) {
    if (option->get_positional())
      text += fmt::format(fmt::runtime(option->get_required() ? " {}" : " [{}]"),
                          roff(option->get_name(true)));
  }
  return text + (commands_of(command).empty() ? "\n" : " \\fIcommand\\fR\n");
}

void write_page(const std::string& folder, const std::string& name, const CLI::App& command,
                const std::string& rest) {
  std::string title = name;
  std::ranges::replace(title, ' ', '-');
  trace::OutputFile file(fmt::format("{}/{}.1", folder, title), trace::FileKind::kManual);
  file.write(fmt::format(
      ".TH {0} 1 \"\" \"ibscope " IBSCOPE_VERSION
      "\"\n.SH NAME\n{1} \\- {2}\n.SH SYNOPSIS\n{3}"
      ".SH OPTIONS\n{4}{5}.SH EXIT STATUS\n0 done; 1 it ran, and the answer is no; 2 bad usage or "
      "input; 3 a device or file failed.\n.SH SEE ALSO\nThe manual in share/doc/ibscope.\n",
      title, roff(title).substr(2), roff(command.get_description()), synopsis(name, command),
      option_list(command), rest));
  file.commit();
}

}  // namespace

void write_man_pages(const CLI::App& program, const std::string& folder) {
  std::filesystem::create_directories(folder);
  std::string index = ".SH COMMANDS\n";
  for (const CLI::App* const command : commands_of(program)) {
    const std::string name = "ibscope " + command->get_name();
    index += fmt::format(".TP\n\\fBibscope\\-{}\\fR(1)\n{}\n", command->get_name(),
                         roff(command->get_description()));
    std::string parts;
    for (const CLI::App* const part : commands_of(*command)) {
      parts += fmt::format("{}.SS {}\n{}.PP\n{}\n{}", parts.empty() ? ".SH COMMANDS\n" : "",
                           part->get_name(), synopsis(name + ' ' + part->get_name(), *part),
                           roff(part->get_description()), option_list(*part));
    }
    write_page(folder, name, *command, parts);
  }
  write_page(folder, "ibscope", program, index);
}

std::string completions(const CLI::App& program, std::span<const std::string> words) {
  const std::string begun = words.empty() ? "" : words.back();
  const CLI::App* command = &program;
  for (const std::string& word : words.first(words.size() - !words.empty())) {
    for (const CLI::App* const next : commands_of(*command)) {
      if (next->get_name() == word) command = next;
    }
  }
  std::string lines;
  const auto offer = [&](const std::string& word) {
    if (word.starts_with(begun)) lines += word + '\n';
  };
  for (const CLI::App* const next : commands_of(*command)) offer(next->get_name());
  if (!begun.starts_with('-')) return lines;
  for (const CLI::Option* const option : options_of(*command)) {
    for (const std::string& name : option->get_lnames()) offer("--" + name);
  }
  return lines;
}

}  // namespace ibscope::cli
