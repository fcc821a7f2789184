#include "ibscope/trigger/program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"
#include "tokens.hpp"

namespace ibscope::trigger {
namespace {

using Distances = std::vector<std::optional<std::uint32_t>>;

// Extends the known distances along the moves, or against them.
Distances spread(const std::vector<State>& states, Distances distances, bool forwards) {
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t state = 0; state < states.size(); ++state) {
      for_each_actions(states[state], [&](const Actions& actions) {
        const auto next = actions.enters();
        if (!next) return;
        const auto& known = distances[forwards ? state : *next];
        auto& other = distances[forwards ? *next : state];
        if (!known || (other && *other <= *known + 1)) return;
        other = *known + 1;
        changed = true;
      });
    }
  }
  return distances;
}

void require_own(const protocol::Operand& operand, std::string_view text, const Program& program,
                 hw::Protocol protocol) {
  if (operand.source != protocol::Source::kHeader || protocol::is_common(operand.header)) return;
  const hw::Protocol owner = protocol::protocol_of(operand.header);
  if (owner == protocol) return;
  throw InputError(fmt::format(
      "{}: {} is about {}, and the device taps {}", printable(program.origin), in_quotes(text),
      protocol::front_end(owner).title, protocol::front_end(protocol).title));
}

void require_own(const Node& node, std::string_view text, const Program& program,
                 hw::Protocol protocol) {
  require_own(node.test.operand, text, program, protocol);
  for (const Node& child : node.children) require_own(child, text, program, protocol);
}

}  // namespace

void require_protocol(const Program& program, hw::Protocol protocol) {
  const auto check = [&](const Expression& one) {
    require_own(one.root, one.text, program, protocol);
  };
  std::ranges::for_each(program.drops, check);
  std::ranges::for_each(program.restarts, check);
  if (program.keep) check(program.keep->of);
  for (const State& state : program.states) {
    std::ranges::for_each(state.branches, check, &Branch::when);
    for_each_actions(state, [&](const Actions& actions) {
      for (const Remember& one : actions.remember)
        require_own(one.operand, actions.text, program, protocol);
    });
  }
}

std::uint32_t Remember::width() const {
  std::uint32_t bits = 0;
  for (Value rest = mask >> protocol::lowest_bit(mask); rest != 0; rest >>= 1) ++bits;
  return bits;
}

Program Program::load(const std::string& path) {
  return parse(read_text_file(path, Tokens::kMaxTextBytes), path);
}

bool Program::can_fire() const {
  return std::ranges::any_of(moves_to_trigger(),
                             [](const auto& moves) { return moves.has_value(); });
}

bool Program::button_triggers() const {
  const auto names_it = [](const Expression& expression) {
    return (expression.named_kinds & protocol::kind_bit(Kind::kButton)) != 0;
  };
  return std::ranges::none_of(restarts, names_it) &&
         std::ranges::none_of(states, [&](const State& state) {
           return std::ranges::any_of(state.branches, names_it, &Branch::when);
         });
}

Distances Program::moves_from_start() const {
  Distances distances(states.size());
  distances.front() = 0;
  return spread(states, std::move(distances), true);
}

Distances Program::moves_to_trigger() const {
  Distances distances(states.size());
  for (std::size_t state = 0; state < states.size(); ++state) {
    for_each_actions(states[state], [&](const Actions& actions) {
      if (actions.trigger) distances[state] = 0;
    });
  }
  return spread(states, std::move(distances), false);
}

}  // namespace ibscope::trigger
