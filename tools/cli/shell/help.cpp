#include "shell/help.hpp"

namespace ibscope::cli::shell {
namespace {

std::string explanation(const Parameter& parameter) {
  if (parameter.usual.empty()) return std::string(parameter.help);
  return fmt::format("{}{}Default: {}", parameter.help, parameter.help.empty() ? "" : ". ",
                     parameter.usual);
}

}  // namespace

std::string overview() {
  std::string text;
  for (const Topic& topic : topics()) {
    text += fmt::format("{}\n", topic.title);
    for (const Call& call : topic.calls)
      text += fmt::format("  {:<20}{}\n", call.name, call.summary);
  }
  return text +
         "\nGive values by place or by name: ep_post_send{ep, size = \"8KiB\"}. "
         "help(ep_post_send) lists them.\n";
}

std::string help_for(const Call& call) {
  std::string text = fmt::format("{}: {}\n", call.name, call.summary);
  for (const Parameter& parameter : call.parameters)
    text += fmt::format("  {:<15}{}\n", parameter.name, explanation(parameter));
  return text;
}

std::string reference() {
  std::string text =
      "# The shell's calls\n\nMade by `ibscope shell --reference`. [The shell](../guide/shell.md) "
      "says how "
      "to call them. Parameters are in their order.\n";
  for (const Topic& topic : topics()) {
    text += fmt::format("\n## {}\n", topic.title);
    for (const Call& call : topic.calls) {
      text += fmt::format("\n**`{}`**: {}.\n", call.name, call.summary);
      for (const Parameter& parameter : call.parameters)
        text += fmt::format("- `{}`: {}\n", parameter.name, explanation(parameter));
    }
  }
  return text;
}

}  // namespace ibscope::cli::shell
