#include "key_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "formula.hpp"
#include "ibscope/text.hpp"

namespace ibscope::trigger {

std::uint8_t KeyTables::Table::with_key(const Entry* entry) const {
  std::uint8_t set = 0;
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    if (accesses[i].entry == entry) set_bit(set, i);
  }
  return set;
}

bool KeyTables::only_wipes(const Change& change) const {
  const Variable& variable = program_.variables[change.variable];
  const bool only_clears = variable.type == Variable::Type::kCounter && change.amount == 0;
  return !change.entry || (!variable.is_keyed() && (change.forgets || only_clears));
}

bool KeyTables::restarts(const Actions& actions) const {
  return actions.restart || (actions.trigger && !actions.target && program_.trigger_restarts);
}

hw::SequencerAccessChange KeyTables::change_of(const Change& change, std::size_t word) {
  const Variable::Type type = program_.variables[change.variable].type;
  const bool remembers = type == Variable::Type::kValue;
  hw::SequencerAccessChange result{
      .from_zero = change.from_zero || type != Variable::Type::kCounter, .remembers = remembers};
  if (!change.number) {
    result.amount = static_cast<std::uint64_t>(change.amount);
    return result;
  }
  const auto words =
      remembers
          ? placements_.lined_up(extractors_.words_of(*change.number, change.amount), *change.entry)
          : extractors_.words_of(*change.number);
  if (!remembers && words.size() > 1) {
    throw InputError(fmt::format("{} spans two words, so it cannot be added to a counter",
                                 in_quotes(change.number->text)));
  }
  for (const Extractors::Word& one : words) set_bit(result.needs, extractors_.take(one));
  result.extractor = extractors_.take(words[word]);
  result.subtracts = !remembers && change.amount < 0;
  return result;
}

KeyTables::Access& KeyTables::add_access(std::uint32_t table, const Entry& entry) {
  std::vector<Access>& accesses = tables_[table].accesses;
  require_capacity(
      accesses.size() + 1, hw::kAccesses,
      fmt::format("or more accesses for the keys and changes of {}", in_quotes(entry.name)));
  Access& added = accesses.emplace_back(Access{&entry});
  for (const KeyPart& part : entry.parts) {
    std::uint8_t& half = part.key_bit < kMostKeyBits / 2 ? added.key.low : added.key.high;
    for (const Extractors::Word& word : extractors_.words_of(entry.fields[part.field], part))
      set_bit(half, extractors_.take(word));
  }
  return added;
}

std::pair<std::size_t, std::size_t> KeyTables::access(std::uint32_t table, const Entry& entry,
                                                      const hw::SequencerAccessChange& change) {
  std::vector<Access>& accesses = tables_[table].accesses;
  const auto found = std::ranges::find_if(accesses, [&](const Access& one) {
    return one.entry == &entry &&
           (one.changes.size() < hw::kChanges || std::ranges::count(one.changes, change) != 0);
  });
  const std::size_t index = found - accesses.begin();
  Access& chosen = found != accesses.end() ? *found : add_access(table, entry);
  return {index, intern(chosen.changes, change)};
}

std::uint16_t KeyTables::read(std::uint32_t table, const Entry& entry, std::uint8_t event) {
  if (tables_[table].with_key(&entry) == 0) add_access(table, entry);
  const std::uint8_t set = tables_[table].with_key(&entry);
  set_bit(tables_[table].accesses[std::countr_zero(set)].key.reading_events, event);
  return static_cast<std::uint16_t>(set << table * hw::kAccesses);
}

void KeyTables::declare(const Branch& branch) {
  for (const Change& change : branch.actions.changes) {
    const Placement& placement = placements_.of[change.variable];
    if (!placement.in_table || only_wipes(change) || change.forgets) continue;
    for (std::size_t word = 0; word < placement.numbers.size(); ++word)
      access(placement.numbers[word], *change.entry, change_of(change, word));
  }
}

std::uint32_t KeyTables::add_test(std::uint32_t table, const EntryTest& test) {
  const std::size_t index = intern(tables_[table].tests, test);
  require_capacity(tables_[table].tests.size(), hw::kEntryTests,
                   fmt::format("or more different tests of {}", in_quotes(test.entry->name)));
  return 1U << (std::size_t{table} * hw::kEntryTests + index);
}

KeyTables::BranchUse KeyTables::use(const Branch& branch, std::uint8_t event, std::uint32_t tests) {
  BranchUse use;
  for (; tests != 0; tests &= tests - 1) {
    const std::uint32_t table = std::countr_zero(tests) / hw::kEntryTests;
    read(table, *tables_[table].tests[std::countr_zero(tests) % hw::kEntryTests].entry, event);
  }
  for (const Change& change : branch.actions.changes) {
    const Placement& placement = placements_.of[change.variable];
    for (std::size_t word = 0; placement.in_table && word < placement.numbers.size(); ++word) {
      const std::uint32_t table = placement.numbers[word];
      if (change.forgets_all || only_wipes(change)) set_bit(use.actions.wipe, table);
      if (only_wipes(change)) continue;
      if (change.forgets) {
        set_bit(use.actions.forget, table);
        use.accesses.acting |= read(table, *change.entry, event);
        continue;
      }
      const auto [index, which] = access(table, *change.entry, change_of(change, word));
      set_bit(tables_[table].accesses[index].key.changing_events, event);
      set_bit(which == 0 ? use.actions.change : use.actions.other_change, table);
      set_bit(use.accesses.acting, std::size_t{table} * hw::kAccesses + index);
      if (change.forgets_all || restarts(branch.actions)) set_bit(deferring_events_, event);
    }
  }
  if (const Entry* const named = branch.actions.trigger ? branch.keyed_entry() : nullptr)
    use.accesses.named = read(placements_.of[named->variable].numbers.front(), *named, event);
  return use;
}

hw::TableActions KeyTables::use(const Timeout& timeout) {
  hw::TableActions actions;
  if (timeout.timer && placements_.of[*timeout.timer].in_table)
    set_bit(actions.forget, placements_.of[*timeout.timer].numbers.front());
  for (const Change& change : timeout.actions.changes) {
    const Placement& placement = placements_.of[change.variable];
    if (!placement.in_table) continue;
    if (only_wipes(change)) {
      for (const std::uint32_t table : placement.numbers) set_bit(actions.wipe, table);
      continue;
    }
    const std::string name = in_quotes(change.entry->name);
    if (program_.variables[change.variable].type == Variable::Type::kTimer)
      throw InputError(fmt::format("a time-out cannot start {}, since 'exists' tests it", name));
    const hw::SequencerTableUse wanted{
        static_cast<std::uint64_t>(change.amount),
        change.from_zero || change.forgets_all || restarts(timeout.actions)};
    auto& earlier = tables_[placement.numbers.front()].timeout_change;
    if (earlier.value_or(wanted) != wanted)
      throw InputError(fmt::format("all time-outs that count {} must do so in one way", name));
    earlier = wanted;
    set_bit(actions.change, placement.numbers.front());
  }
  return actions;
}

std::size_t KeyTables::most_accesses() const {
  std::size_t most = 0;
  for (const Table& table : tables_) most = std::max(most, table.accesses.size());
  return most;
}

std::size_t KeyTables::most_tests() const {
  std::size_t most = 0;
  for (const Table& table : tables_) most = std::max(most, table.tests.size());
  return most;
}

void KeyTables::write(Image& image) const {
  namespace sequencer = hw::sequencer;
  if (placements_.tables_used != 0)
    image.to_sequencer(sequencer::kDeferringEvents, deferring_events_);
  for (std::size_t variable = 0; variable < placements_.of.size(); ++variable) {
    const Placement& placement = placements_.of[variable];
    if (!placement.in_table) continue;
    for (const std::size_t number : placement.numbers) {
      const Table& table = tables_[number];
      hw::SequencerTableUse use = table.timeout_change.value_or(hw::SequencerTableUse{});
      use.counts_losses = number == placement.numbers.front();
      use.loss_disarms = program_.loss_disarms(variable);
      image.to_sequencer(sequencer::kTableUse[number], use.pack());

      for (std::size_t i = 0; i < hw::kAccesses; ++i) {
        Access one = i < table.accesses.size() ? table.accesses[i] : Access{};
        one.key.same_key = table.with_key(one.entry);
        const std::size_t at = number * hw::kAccesses + i;
        image.to_sequencer(sequencer::kAccessKey[at], one.key.pack());
        for (std::size_t which = 0; which < one.changes.size(); ++which) {
          image.to_sequencer(sequencer::kAccessChange[at * hw::kChanges + which],
                             one.changes[which].pack());
        }
        if (one.entry != nullptr) image.access_entries[at] = *one.entry;
      }
      for (std::size_t i = 0; i < table.tests.size(); ++i) {
        const auto& [entry, test, extractor, if_missing] = table.tests[i];
        const hw::SequencerEntryTest setting{test.difference.pack(), table.with_key(entry),
                                             extractor.has_value(), extractor.value_or(0),
                                             if_missing};
        const std::size_t at = number * hw::kEntryTests + i;
        image.to_sequencer(sequencer::kEntryTest[at], setting.pack());
        image.to_sequencer(sequencer::kEntryTestLimit[at], test.limit);
      }
    }
  }
}

}  // namespace ibscope::trigger
