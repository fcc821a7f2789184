#include "analysis/trigger/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/json.hpp"
#include "analysis/omissions.hpp"
#include "analysis/packet_text.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trigger/filter_reach.hpp"

namespace ibscope::trigger {
namespace {

using protocol::Source;
using protocol::Subject;

std::string absence(const Subject& subject) {
  const Record& record = subject.record;
  if (!record.is_packet()) return "the event was no packet";
  return record.bytes.size() < record.original_length
             ? fmt::format("the field is absent from the {} bytes that were kept",
                           record.bytes.size())
             : "the field is absent";
}

std::string kind_found(Kind kind) {
  if (kind == Kind::kDataPacket) return "it was a data packet";
  if (kind == Kind::kLinkPacket) return "it was a link packet";
  return fmt::format("it was a {} event", name(kind));
}

std::string errors_found(const Record& record) {
  std::string names;
  for (const std::string_view name : analysis::error_names(record))
    names += fmt::format("{}error.{}", names.empty() ? "" : " and ", name);
  return "it had " + (names.empty() ? "no error" : names);
}

std::string sides_found(const Comparison& comparison, const Subject& subject,
                        const Memory& memory) {
  const auto [a, b] = sides_of(comparison, subject, memory);
  if (!comparison.entry) return a && b ? fmt::format("it had {} and {}", *a, *b) : absence(subject);
  const auto key = comparison.entry->key_of(subject);
  if (comparison.field && !a) return absence(subject);
  if (!key) return "a field of the key is absent";
  const std::string name = comparison.entry->named(*key).text();
  if (!a || !b) {
    if (memory[comparison.entry->variable].is_lossy()) return name + " may have been lost";
    return comparison.entry->fields.empty() && comparison.field ? "nothing was remembered"
                                                                : "there was no " + name;
  }
  if (comparison.field) return fmt::format("it had {}, and {} was remembered as {}", *a, *b, name);
  if (comparison.relation == kAnyOutcome) return name + " existed";
  return fmt::format("{} was {}", name, *a);
}

EntryState state_of(const Program& program, const Entry& entry, std::uint64_t key,
                    const Memory& memory, const char* if_missing, const char* if_running) {
  const Value* const value = memory[entry.variable].find(key);
  const bool is_timer = program.variables[entry.variable].type == Variable::Type::kTimer;
  if (value != nullptr && !is_timer) return {entry.named(key), *value};
  return {entry.named(key), std::nullopt, value != nullptr ? if_running : if_missing};
}

}  // namespace

std::pair<std::optional<Value>, std::optional<Value>> sides_of(const Comparison& comparison,
                                                               const Subject& subject,
                                                               const Memory& memory) {
  if (!comparison.entry) return {comparison.field->read(subject), comparison.other->read(subject)};
  std::optional<Value> stored;
  if (const auto key = comparison.entry->key_of(subject)) {
    if (const Value* const value = memory[comparison.entry->variable].find(*key)) stored = *value;
  }
  if (comparison.field) return {comparison.field->read(subject), stored};
  return {stored, comparison.number};
}

std::string found_instead(const Node& leaf, const Subject& subject, const Memory& memory) {
  if (leaf.comparison) return sides_found(*leaf.comparison, subject, memory);
  const Test& test = leaf.test;
  if (test.pattern) return test.holds(subject) ? "it had those bytes" : "it lacked those bytes";
  if (test.operand.source == Source::kKind) return kind_found(subject.record.kind);
  if (test.operand.source == Source::kError) return errors_found(subject.record);
  const auto value = protocol::read(test.operand, subject);
  if (!value) return absence(subject);
  if (test.mask == 0) return "the field is present";
  if (test.operand == protocol::kSyndromeOpcode) {
    constexpr std::array kSyndromes{"an ACK", "an RNR NAK", "a reserved syndrome", "a NAK"};
    return fmt::format("its AETH had {}", kSyndromes.at(static_cast<std::size_t>(*value)));
  }
  if (test.operand.bits > 64) return fmt::format("it had {:#x}", *value & test.mask);
  return fmt::format("it had {0} ({0:#x})", *value & test.mask);
}

std::string EntryState::text() const {
  return value ? fmt::format("{} = {}", key.text(), *value) : key.text() + " " + state;
}

std::vector<EntryState> entries_read(const Program& program, const Branch& branch,
                                     const Subject& subject, const Memory& memory) {
  std::vector<EntryState> states;
  std::vector<const Entry*> listed;
  branch.when.root.for_each_leaf([&](const Node& leaf) {
    const Entry* const entry = leaf.comparison ? leaf.comparison->entry.get() : nullptr;
    if (entry == nullptr || std::ranges::count(listed, entry) != 0) return;
    listed.push_back(entry);
    if (const auto key = entry->key_of(subject))
      states.push_back(state_of(program, *entry, *key, memory, "missing", "running"));
  });
  return states;
}

std::vector<EntryState> entries_changed(const Program& program, const Step& step,
                                        const Subject* subject, const Memory& memory) {
  std::vector<EntryState> states;
  if (step.timeout != nullptr && step.entry != nullptr)
    states.push_back({step.entry->named(step.key), std::nullopt, "ran out"});
  if (step.actions() == nullptr) return states;
  for (const Change& change : step.actions()->changes) {
    if (!change.entry) continue;
    const Variable& variable = program.variables[change.variable];
    const bool is_timer = variable.type == Variable::Type::kTimer;
    // The action's own text says all about a timer without a key.
    if (is_timer && !variable.is_keyed()) continue;
    const auto key = subject != nullptr ? change.entry->key_of(*subject) : 0;
    if (!key) continue;
    const bool lacks_field =
        variable.type == Variable::Type::kValue && change.number && !change.number->read(*subject);
    const char* const if_missing = change.stores() && !lacks_field ? "lost"
                                   : is_timer                      ? "stopped"
                                                                   : "forgotten";
    states.push_back(state_of(program, *change.entry, *key, memory, if_missing, "started"));
  }
  return states;
}

bool has_history(const Program& program) {
  const State& first = program.states.front();
  return program.states.size() > 1 || !program.variables.empty() || !first.timeouts.empty() ||
         std::ranges::any_of(first.branches, [](const Branch& one) { return one.times > 1; });
}

bool is_cut_too_short(const Program& program, const Subject& subject) {
  const Record& record = subject.record;
  if (record.bytes.size() >= record.original_length) return false;
  bool lacks_some = false;
  const auto check = [&](const protocol::Operand& operand) {
    if (operand.source != Source::kHeader || !subject.layout.has(operand.header)) return;
    // Without a length, it is searched to its end.
    const std::size_t end = operand.bits == 0 ? record.original_length
                                              : subject.layout.offset(operand.header) +
                                                    (operand.bit + operand.bits + 7) / 8;
    lacks_some |= end > record.bytes.size() && end <= record.original_length;
  };
  const auto check_numbers = [&](const EntryPointer& entry, const std::optional<Number>& a,
                                 const std::optional<Number>& b) {
    std::vector<Number> numbers = entry ? entry->fields : std::vector<Number>();
    if (a) numbers.push_back(*a);
    if (b) numbers.push_back(*b);
    for (const Number& number : numbers) {
      if (const auto operand = protocol::locate(number.field, subject)) check(*operand);
    }
  };
  const auto check_leaves = [&](const Expression& expression) {
    expression.root.for_each_leaf([&](const Node& leaf) {
      if (const auto& two = leaf.comparison)
        return check_numbers(two->entry, two->field, two->other);
      check(leaf.test.operand);
    });
  };
  std::ranges::for_each(program.restarts, check_leaves);
  for (const State& state : program.states) {
    for (const Branch& branch : state.branches) {
      check_leaves(branch.when);
      for (const Change& change : branch.actions.changes)
        check_numbers(change.entry, change.number, std::nullopt);
    }
  }
  return lacks_some;
}

std::vector<std::string> blind_spots(const Program& program, const trace::Metadata& metadata,
                                     const Missing& missing) {
  std::vector<std::string> spots;
  const analysis::Json summary = analysis::parse_object(metadata.summary);
  if (const std::uint64_t overwritten = analysis::count_in(summary, "overwritten"))
    spots.push_back(fmt::format("{} packets of its run were overwritten", overwritten));
  if (missing.lost_packets != 0)
    spots.push_back(fmt::format("its gaps lack {} packets", missing.lost_packets));
  if (missing.cut_packets != 0) {
    spots.push_back(fmt::format("{} packet(s) are cut before bytes that the trigger may look at",
                                missing.cut_packets));
  }

  Omitted heeded = 0;
  for (const Expression& rule : program.restarts) heeded |= omitted_by_dropping(rule);
  for (const State& state : program.states) {
    for (const Branch& branch : state.branches) heeded |= omitted_by_dropping(branch.when);
  }
  const analysis::Omissions omissions = analysis::omissions_of(metadata);
  if ((heeded & omitted::kMaybeData) != 0 && !omissions.data_packets.empty()) {
    spots.push_back(omissions.data_packets);
  } else if ((heeded & omitted::kMaybeLink) != 0 && !omissions.link_packets.empty()) {
    spots.push_back(omissions.link_packets);
  }
  return spots;
}

}  // namespace ibscope::trigger
