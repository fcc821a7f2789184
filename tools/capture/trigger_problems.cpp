#include "capture/trigger_problems.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/text.hpp"

namespace ibscope::capture {
namespace {

// As far as their ANDs show it.
bool implies(const trigger::Node& given, const trigger::Node& wanted) {
  using enum trigger::Node::Type;
  if (given.same_as(wanted)) return true;
  if (wanted.type == kAnd) {
    return std::ranges::all_of(wanted.children,
                               [&given](const auto& part) { return implies(given, part); });
  }
  return given.type == kAnd && std::ranges::any_of(given.children, [&wanted](const auto& part) {
           return implies(part, wanted);
         });
}

}  // namespace

std::vector<std::string> problems_of(const trigger::Program& program) {
  std::vector<std::string> problems;
  const auto moves = program.moves_from_start();
  for (std::size_t state = 0; state < moves.size(); ++state) {
    if (moves[state]) continue;
    problems.push_back(fmt::format("{}: state {} is unreachable", program.states[state].place,
                                   in_quotes(program.states[state].name)));
  }
  for (const trigger::State& state : program.states) {
    for (auto branch = state.branches.begin(); branch != state.branches.end(); ++branch) {
      const auto hides_it = [&branch](const trigger::Branch& earlier) {
        return (branch->when.kinds & ~earlier.when.kinds) == 0 &&
               implies(branch->when.root, earlier.when.root);
      };
      if (std::none_of(state.branches.begin(), branch, hides_it)) continue;
      problems.push_back(
          fmt::format("{}: in state {}, an earlier branch takes every event of 'on {}'",
                      state.place, in_quotes(state.name), one_line(branch->when.text)));
    }
  }
  if (program.can_fire() && !program.moves_to_trigger().front()) {
    problems.push_back(
        fmt::format("{}: no reachable state fires the trigger", printable(program.origin)));
  }
  return problems;
}

}  // namespace ibscope::capture
