#include "ibscope/trigger/program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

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

// What the packets of a device are.
struct Tapped {
  hw::Protocol protocol;
  const protocol::Description* description;

  [[nodiscard]] const protocol::FrontEnd& matched() const {
    return protocol::front_end(description != nullptr ? description->matched_protocol() : protocol);
  }
  // Some of its frames are not of the protocol whose headers it finds.
  [[nodiscard]] bool is_mixed() const {
    return description != nullptr && description->carried && description->has_own_frames;
  }
};

void require_own(const protocol::Operand& operand, std::string_view text, const Program& program,
                 const Tapped& tapped) {
  using protocol::Source;
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("{}: {} {}", printable(program.origin), in_quotes(text), cause));
  };
  const protocol::FrontEnd& matched = tapped.matched();
  if (operand.source == Source::kHeader && operand.header == protocol::Header::kFrame &&
      tapped.is_mixed() && matched.is_padded)
    refuse("cannot tell the device's kinds of frame apart; write a channel's name for 'frame'");
  if (operand.source == Source::kKind && static_cast<Kind>(operand.bit) == Kind::kDataPacket &&
      tapped.is_mixed() && !matched.carries_transport)
    refuse("cannot tell the device's kinds of frame apart; write a channel's name instead");

  const bool has_header = operand.source == Source::kHeader || operand.source == Source::kError;
  if (!has_header || protocol::is_common(operand.header)) return;
  const hw::Protocol owner = protocol::protocol_of(operand.header);
  if (owner == tapped.protocol || owner == matched.protocol) return;
  if (protocol::is_transport(operand.header) && matched.carries_transport) return;
  refuse(fmt::format("is about {}, and the device taps {}", protocol::front_end(owner).title,
                     protocol::front_end(tapped.protocol).title));
}

}  // namespace

void require_protocol(const Program& program, hw::Protocol protocol,
                      const protocol::Description* description) {
  const Tapped tapped{protocol, description};
  const auto check_fields = [&](const EntryPointer& entry,
                                std::initializer_list<std::optional<Number>> numbers) {
    std::vector<Number> all = entry ? entry->fields : std::vector<Number>();
    for (const auto& number : numbers) {
      if (number) all.push_back(*number);
    }
    for (const Number& one : all) require_own(one.field.operand, one.text, program, tapped);
  };
  for_each_expression(program, [&](const Expression& expression) {
    expression.root.for_each_leaf([&](const Node& leaf) {
      require_own(leaf.test.operand, expression.text, program, tapped);
      if (const auto& two = leaf.comparison) check_fields(two->entry, {two->field, two->other});
    });
  });
  for (const State& state : program.states) {
    for_each_actions(state, [&](const Actions& actions) {
      for (const Change& change : actions.changes) check_fields(change.entry, {change.number});
    });
  }
}

std::string Branch::text() const {
  return (times > 1 ? fmt::format("{} times ", times) : "") + when.text +
         (within_ns ? " within " + format_time(*within_ns) : "");
}

const Entry* Branch::keyed_entry() const {
  const Entry* first = nullptr;
  const auto consider = [&first](const EntryPointer& entry) {
    if (first == nullptr && entry && !entry->fields.empty()) first = entry.get();
  };
  when.root.for_each_leaf([&](const Node& leaf) {
    if (leaf.comparison) consider(leaf.comparison->entry);
  });
  for (const Change& change : actions.changes) consider(change.entry);
  return first;
}

std::vector<std::size_t> Program::plain_counters() const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].type == Variable::Type::kCounter && !variables[i].is_keyed())
      found.push_back(i);
  }
  return found;
}

const Entry* Program::started_as(std::size_t timer) const {
  for (const State& state : states) {
    for (const Branch& branch : state.branches) {
      for (const Change& change : branch.actions.changes) {
        if (change.variable == timer && change.stores()) return change.entry.get();
      }
    }
  }
  return nullptr;
}

bool Program::loss_disarms(std::size_t variable) const {
  return std::ranges::any_of(states, [variable](const State& state) {
    return std::ranges::any_of(state.timeouts, [variable](const Timeout& timeout) {
      return timeout.timer == variable && !timeout.actions.trigger;
    });
  });
}

std::uint32_t Program::furthest_state(const std::vector<std::uint64_t>& entries) const {
  const Distances moves = moves_to_trigger();
  std::uint32_t best = 0;
  for (std::uint32_t state = 1; state < std::min(states.size(), entries.size()); ++state) {
    if (entries[state] != 0 &&
        moves[state].value_or(UINT32_MAX) <= moves[best].value_or(UINT32_MAX))
      best = state;
  }
  return best;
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
