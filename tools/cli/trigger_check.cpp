#include "trigger_check.hpp"

#include <cstdio>

#include "capture/trigger_problems.hpp"
#include "command_line.hpp"
#include "ibscope/trigger/image.hpp"
#include "json.hpp"

namespace ibscope::cli {
namespace {

using capture::problems_of;
using trigger::Program;

std::vector<std::string> unreachable_states(const Program& program) {
  std::vector<std::string> names;
  const auto moves = program.moves_from_start();
  for (std::size_t state = 0; state < moves.size(); ++state) {
    if (!moves[state]) names.push_back(program.states[state].name);
  }
  return names;
}

std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char c : one_line(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

struct Move {
  std::uint32_t from = 0;
  std::optional<std::uint32_t> to;  // Nothing if it fires
  std::string cause;
  std::string actions;
  const char* style = "solid";
};

std::vector<Move> moves_of(const Program& program, std::uint32_t from) {
  std::vector<Move> moves;
  const auto add = [&](const std::string& cause, const trigger::Actions& actions,
                       const char* style) {
    moves.push_back(
        {from, actions.trigger ? std::nullopt : std::optional(actions.enters().value_or(from)),
         cause, actions.text, style});
  };
  for (const trigger::Branch& branch : program.states[from].branches)
    add(branch.text(), branch.actions, "solid");
  for (const trigger::Timeout& timeout : program.states[from].timeouts)
    add(timeout.text, timeout.actions, "dashed");
  for (const trigger::Expression& rule : program.restarts)
    add(rule.text, {.restart = true, .text = "restart"}, "dotted");
  return moves;
}

std::string diagram(const Program& program) {
  std::string dot = "digraph trigger {\n  rankdir=LR;\n  start [shape=point];\n  start -> s0;\n";
  if (program.can_fire()) dot += "  fired [shape=doubleoctagon, label=\"trigger\"];\n";
  const auto distances = program.moves_from_start();
  for (std::uint32_t i = 0; i < program.states.size(); ++i) {
    dot += fmt::format("  s{} [label=\"{}\"{}];\n", i, program.states[i].name,
                       distances[i] ? "" : ", style=dashed, color=gray");
    for (const Move& move : moves_of(program, i)) {
      dot += fmt::format("  s{} -> {} [label=\"{}\\n{}\", style={}];\n", i,
                         move.to ? fmt::format("s{}", *move.to) : "fired", dot_text(move.cause),
                         dot_text(move.actions), move.style);
    }
  }
  return dot + "}\n";
}

std::string registers(const trigger::Image& image) {
  std::string text;
  for (const auto& [block, where, value] : image.writes) {
    const std::uint32_t base =
        block == hw::match::kType ? hw::match::kAddress : hw::sequencer::kAddress;
    for (std::uint32_t byte = 0; byte < where.bytes; byte += 4) {
      text += fmt::format("{:04x}_{:08x}\n", base + where.offset + byte,
                          static_cast<std::uint32_t>(value >> 8 * byte));
    }
  }
  return text;
}

std::string as_text(const Program& program, const trigger::Image& image) {
  std::string text;
  for (const auto& [name, used, available, scope] : image.resources) {
    text += fmt::format("{:<14}{:>3} of {}{}{}\n", name, used, available, scope.empty() ? "" : " ",
                        scope);
  }
  const auto unreachable = unreachable_states(program);
  text += fmt::format("\nUnreachable states: {}\n",
                      unreachable.empty() ? "none" : fmt::to_string(fmt::join(unreachable, ", ")));
  if (!program.can_fire())
    text += "It has no trigger action, so it only filters, counts or drives outputs.\n";
  return text + "\n" + diagram(program);
}

}  // namespace

Json trigger_json(const Program& program, const trigger::Image& image) {
  Json resources = Json::object();
  for (const trigger::Resource& one : image.resources)
    resources[std::string(one.name)] = {{"used", one.used}, {"available", one.available}};
  Json states = Json::array();
  Json moves = Json::array();
  for (std::uint32_t i = 0; i < program.states.size(); ++i) {
    states.push_back(program.states[i].name);
    for (const Move& move : moves_of(program, i))
      moves.push_back({{"from", i},
                       {"to", or_null(move.to)},
                       {"cause", one_line(move.cause)},
                       {"actions", one_line(move.actions)}});
  }
  return {{"states", states},
          {"moves", moves},
          {"unreachable", unreachable_states(program)},
          {"problems", problems_of(program)},
          {"can_fire", program.moves_to_trigger().front().has_value()},
          {"resources", resources},
          {"events", image.event_names},
          {"dot", diagram(program)}};
}

int check_trigger(const Program& program, const trigger::Capacity& capacity, CheckFormat format) {
  const trigger::Image image = trigger::compile(program, capacity);
  const std::string text = format == CheckFormat::kJson  ? dump(trigger_json(program, image)) + '\n'
                           : format == CheckFormat::kDot ? diagram(program)
                           : format == CheckFormat::kRegisters ? registers(image)
                                                               : as_text(program, image);
  std::fputs(text.c_str(), stdout);
  const std::vector<std::string> problems = problems_of(program);
  for (const std::string& problem : problems) report(problem);
  return problems.empty() ? kDone : kAnswerIsNo;
}

}  // namespace ibscope::cli
