#include "placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "formula.hpp"

namespace ibscope::trigger {
namespace {

// What the sequencer's own registers cannot do.
bool needs_table(const Node& leaf, Variable::Type type) {
  return leaf.comparison->wrap ||
         (leaf.type == Node::Type::kEntry && type != Variable::Type::kCounter);
}

bool needs_table(const Change& change, Variable::Type type) {
  if (type == Variable::Type::kValue) return change.forgets_all;
  return change.number || (change.amount != 0 && change.amount != 1);
}

std::vector<Placement> needs_of(const Program& program, Extractors& extractors) {
  std::vector<Placement> all(program.variables.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i].in_table = program.variables[i].is_keyed();
  for_each_expression(program, [&](const Expression& expression) {
    expression.root.for_each_leaf([&](const Node& leaf) {
      if (!leaf.recalls()) return;
      const std::size_t variable = leaf.comparison->entry->variable;
      all[variable].in_table |= needs_table(leaf, program.variables[variable].type);
    });
  });
  for (const State& state : program.states) {
    for_each_actions(state, [&](const Actions& actions) {
      for (const Change& change : actions.changes) {
        const Variable& variable = program.variables[change.variable];
        Placement& one = all[change.variable];
        one.in_table |= needs_table(change, variable.type);
        if (variable.type != Variable::Type::kValue || !change.number || !one.seams.empty())
          continue;
        one.seams = Extractors::seams_of(
            at_place(actions.place, [&] { return extractors.words_of(*change.number); }));
      }
    });
  }
  for (Placement& one : all) one.seams.resize(std::max<std::size_t>(one.seams.size(), 1));
  return all;
}

}  // namespace

void require_room(const std::vector<std::string>& places, std::size_t available,
                  std::string_view what) {
  if (places.size() > available)
    at_place(places[available], [&] { require_capacity(places.size(), available, what); });
}

Placements::Placements(const Program& program, const Capacity& capacity, Extractors& extractors)
    : of(needs_of(program, extractors)) {
  std::vector<std::string> tables;
  for (std::size_t i = 0; i < of.size(); ++i) {
    const Variable& variable = program.variables[i];
    if (of[i].in_table) tables.insert(tables.end(), of[i].seams.size(), variable.place);
    if (of[i].in_table && variable.type != Variable::Type::kTimer) continue;
    auto& own = variable.type == Variable::Type::kCounter ? counters
                : variable.type == Variable::Type::kTimer ? timers
                                                          : values;
    for (std::size_t word = 0; word < of[i].seams.size(); ++word) {
      of[i].numbers.push_back(static_cast<std::uint32_t>(own.size()));
      own.push_back(variable.place);
    }
  }
  require_room(timers, capacity.timers, "timers");
  require_room(values, capacity.values, "remembered values of 32 bits");
  require_room(tables, capacity.tables, "key tables");

  // Timer n can only have table n, and the others take what that leaves.
  for (std::size_t i = 0; i < of.size(); ++i) {
    if (!of[i].in_table || of[i].numbers.empty()) continue;
    const std::uint32_t timer = of[i].numbers.front();
    at_place(program.variables[i].place, [&] {
      require_capacity(timer + 1, capacity.tables, "key tables, since a plain timer comes first");
    });
    set_bit(keyed_timers, timer);
    set_bit(tables_used, timer);
  }
  for (Placement& one : of) {
    while (one.numbers.size() < one.seams.size()) {
      one.numbers.push_back(std::countr_one(tables_used));
      set_bit(tables_used, one.numbers.back());
    }
  }
}

std::vector<Extractors::Word> Placements::lined_up(std::vector<Extractors::Word> words,
                                                   const Entry& value) const {
  if (Extractors::seams_of(words) != of[value.variable].seams) {
    throw InputError(fmt::format(
        "the fields used with ${} do not fall into 32-bit words in the same way", value.name));
  }
  return words;
}

}  // namespace ibscope::trigger
