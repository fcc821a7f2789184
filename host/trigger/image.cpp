#include "ibscope/trigger/image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "comparison.hpp"
#include "formula.hpp"
#include "ibscope/text.hpp"
#include "memory_tests.hpp"
#include "timeout_loops.hpp"
#include "truth_tables.hpp"

namespace ibscope::trigger {
namespace {

namespace match = hw::match;
namespace sequencer = hw::sequencer;

class Compiler {
 public:
  Compiler(const Program& program, const Capacity& capacity)
      : program_(program), capacity_(capacity) {}

  // Spare extractors take the `shown` fields.
  Image compile(std::span<const Number> shown) {
    allocate();
    for_each_expression(program_, [this](const Expression& one) {
      at_place(one.place, [&] { extractors_.with_pairs(one.root); });
    });
    for (const State& state : program_.states) {
      for (const Branch& branch : state.branches)
        at_place(branch.actions.place, [&] { tables_.declare(branch); });
    }
    std::vector<std::vector<Row>> rows;
    for (std::size_t state = 0; state < program_.states.size(); ++state)
      rows.push_back(rows_of(state));
    for (std::size_t state = 0; state < rows.size(); ++state) write_state(state, rows[state]);
    for (const Number& number : shown) {
      for (const Extractors::Word& word : extractors_.words_of(number)) extractors_.take(word);
    }
    write_rules();
    write_memory();
    const MatchTables match_tables = write_match_tables();

    for (const Expression& event : events_.all) image_.event_names.push_back(event.text);
    image_.variables = placements_.of;
    list_resources(match_tables, std::ranges::max(rows, {}, &std::vector<Row>::size).size());
    return std::move(image_);
  }

 private:
  // One of a state's branches in the hardware.
  struct Row {
    const Branch* branch = nullptr;
    hw::SequencerBranchCondition condition;
    hw::SequencerBranchEntries entries;
  };

  // Named counters and timers come first. Each sliding window then takes over a counter. The others
  // belong to whichever state is current.
  void allocate() {
    std::vector<std::string> states;
    std::vector<std::string> windows;
    for (const State& state : program_.states) {
      states.push_back(state.place);
      std::vector<std::size_t>& taken = windows_of_.emplace_back();
      for (const Branch& branch : state.branches) {
        if (!branch.within_ns) continue;
        taken.push_back(window_for(branch, taken));
        windows.resize(windows_.size(), branch.when.place);
      }
    }
    require_room(states, capacity_.states, "states");
    require_room(windows, capacity_.windows, "sliding windows");

    counters_.insert(counters_.end(), windows.begin(), windows.end());
    for (const State& state : program_.states) {
      std::size_t counters = placements_.counters.size() + windows.size();
      for (const Branch& branch : state.branches) {
        counters += branch.times > 1 && !branch.within_ns;
        if (counters > counters_.size()) counters_.push_back(branch.when.place);
      }
      for (const Timeout& timeout : state.timeouts) {
        if (!timeout.timer) timers_.resize(placements_.timers.size() + 1, state.place);
      }
    }
    refuse_fast_loops(program_);
    require_room(counters_, capacity_.counters, "counters");
    require_room(timers_, capacity_.timers, "timers");
  }

  // Different states share a window of the same size.
  std::size_t window_for(const Branch& branch, const std::vector<std::size_t>& taken) {
    hw::SequencerWindow wanted{*branch.within_ns, static_cast<std::uint16_t>(branch.times - 1)};
    for (std::size_t i = 0;; ++i) {
      wanted.counter = static_cast<std::uint8_t>(placements_.counters.size() + i);
      if (i == windows_.size()) windows_.push_back(wanted);
      if (windows_[i] == wanted && std::ranges::count(taken, i) == 0) return i;
    }
  }

  std::uint8_t event_of(Expression wanted) {
    wanted.root = extractors_.with_pairs(wanted.root);
    return events_.number_of(wanted);
  }

  std::uint16_t event_set(std::span<const Expression> expressions) {
    std::uint16_t set = 0;
    for (const Expression& expression : expressions) set_bit(set, event_of(expression));
    return set;
  }

  void add_rows(const Branch& branch, std::uint8_t counter, std::vector<Row>& rows) {
    const std::size_t first = rows.size();
    for (Alternative& way : memory_.split(branch.when.root)) {
      const bool is_whole = (way.tests_set | way.tests_clear) == 0;
      const std::uint8_t event = event_of({.root = joined(Node::Type::kAnd, std::move(way.event)),
                                           .kinds = branch.when.kinds,
                                           .text = (is_whole ? "" : "part of: ") + branch.when.text,
                                           .place = branch.when.place});
      const auto bits = [](std::uint32_t tests) { return static_cast<std::uint16_t>(tests); };
      rows.push_back(
          {&branch,
           {bits(way.tests_set), bits(way.tests_clear), event, branch.times > 1, counter},
           {.tests_set = bits(way.tests_set >> Alternative::kOwnTests),
            .tests_clear = bits(way.tests_clear >> Alternative::kOwnTests),
            .disarms = branch.doubt_disarms()}});
    }
    // A doubt does not matter if an earlier branch matches, or another alternative of this one.
    for (Row& row : std::span(rows).subspan(first))
      row.entries.unless = bits_below(std::min<std::size_t>(rows.size(), hw::kBranches));
  }

  std::vector<Row> rows_of(std::size_t number) {
    const State& state = program_.states[number];
    std::vector<Row> rows;
    auto window = windows_of_[number].begin();
    auto counter = static_cast<std::uint8_t>(placements_.counters.size() + windows_.size());
    for (const Branch& branch : state.branches) {
      at_place(branch.when.place, [&] {
        add_rows(branch, branch.within_ns ? windows_[*window++].counter : counter, rows);
      });
      counter += branch.times > 1 && !branch.within_ns;
    }
    if (rows.size() > hw::kBranches) {
      at_place(rows[hw::kBranches].branch->when.place, [&] {
        require_capacity(rows.size(), hw::kBranches, "branches in state " + in_quotes(state.name));
      });
    }
    return rows;
  }

  [[nodiscard]] hw::Actions packed(const Actions& actions) const {
    const auto byte = [](std::uint32_t bits) { return static_cast<std::uint8_t>(bits); };
    hw::Actions result{.target = byte(actions.target.value_or(0)),
                       .move = actions.target.has_value(),
                       .restart = actions.restart,
                       .trigger = actions.trigger,
                       .drop = actions.drop,
                       .raise = byte(actions.raise),
                       .lower = byte(actions.lower),
                       .pulse = byte(actions.pulse)};
    for (const Change& change : actions.changes) {
      const Placement& placement = placements_.of[change.variable];
      const std::uint8_t bit = byte(1U << placement.numbers.front());
      const Variable& variable = program_.variables[change.variable];
      const bool resets = change.forgets_all || (change.forgets && !variable.is_keyed());
      if (variable.type == Variable::Type::kTimer) {
        if (resets) result.stop |= bit;
        if (change.stores()) result.start |= bit;
      } else if (variable.type == Variable::Type::kCounter && !placement.in_table) {
        if (resets || change.from_zero) result.clear |= bit;
        if (change.amount != 0) result.count |= bit;
      }
    }
    return result;
  }

  // The key tables follow only the ordinary steps.
  [[nodiscard]] bool is_quick(const Actions& actions) const {
    const hw::Actions all = packed(actions);
    const auto next = actions.enters();
    return placements_.tables_used == 0 && next && program_.states[*next].timeouts.empty() &&
           all == hw::Actions{.target = all.target, .move = all.move, .restart = all.restart};
  }

  hw::SequencerBranchPacket packet_of(const Actions& actions) {
    hw::SequencerBranchPacket packet{.keep_bytes = static_cast<std::uint16_t>(actions.keep_bytes)};
    for (const Change& change : actions.changes) {
      const Placement& placement = placements_.of[change.variable];
      if (placement.in_table || !change.number) continue;
      const auto words =
          placements_.lined_up(extractors_.words_of(*change.number, change.amount), *change.entry);
      for (std::size_t i = 0; i < words.size(); ++i) {
        set_bit(packet.remember, placement.numbers[i]);
        packet.sources |= static_cast<std::uint16_t>(extractors_.take(words[i])
                                                     << kSourceBits * placement.numbers[i]);
      }
    }
    return packet;
  }

  // Each value has a bypass from one extractor: the first from which a branch remembers it. The
  // sequencer must pause after an event that remembers it from another.
  void forward(const hw::SequencerBranchPacket& packet, unsigned event) {
    for (unsigned value = 0; value < hw::kValues; ++value) {
      if ((packet.remember >> value & 1) == 0) continue;
      const unsigned field = (hw::kExtractors - 1) << kSourceBits * value;
      if ((forwarded_ >> value & 1) == 0) {
        forwarding_.sources |= static_cast<std::uint16_t>(packet.sources & field);
      } else if (((forwarding_.sources ^ packet.sources) & field) != 0) {
        forwarding_.pause_events |= static_cast<std::uint16_t>(1U << event);
      }
    }
    forwarded_ |= packet.remember;
  }

  void write_row(std::size_t at, Row row) {
    const Branch& branch = *row.branch;
    const hw::SequencerBranchPacket packet = packet_of(branch.actions);
    forward(packet, row.condition.event_number);
    image_.to_sequencer(sequencer::kBranchCondition[at], row.condition.pack());
    image_.to_sequencer(sequencer::kBranchTimes[at], branch.times);
    image_.to_sequencer(sequencer::kBranchActions[at], packed(branch.actions).pack());
    image_.to_sequencer(sequencer::kBranchPacket[at], packet.pack());
    if (placements_.tables_used == 0) return;
    const auto [actions, accesses] = tables_.use(branch, row.condition.event_number,
                                                 row.entries.tests_set | row.entries.tests_clear);
    row.entries.actions = static_cast<std::uint16_t>(actions.pack());
    image_.to_sequencer(sequencer::kBranchEntries[at], row.entries.pack());
    image_.to_sequencer(sequencer::kBranchAccesses[at], accesses.pack());
  }

  void write_state(std::size_t state, const std::vector<Row>& rows) {
    for (std::size_t i = 0; i < rows.size(); ++i)
      at_place(rows[i].branch->actions.place,
               [&] { write_row(state * hw::kBranches + i, rows[i]); });
    hw::SequencerStateUses uses{.branches = bits_below(rows.size())};
    for (const Timeout& timeout : program_.states[state].timeouts) {
      const std::size_t timer = timeout.timer ? placements_.of[*timeout.timer].numbers.front()
                                              : placements_.timers.size();
      uses.timeouts |= static_cast<std::uint8_t>(1U << timer);
      // Only one can be quick. The state's own timer is the last, and runs out most often.
      if (is_quick(timeout.actions) && 1U << timer > uses.quick) {
        uses.quick = static_cast<std::uint8_t>(1U << timer);
        uses.has_quick_target = true;
        uses.quick_target = static_cast<std::uint8_t>(timeout.actions.enters().value_or(0));
        uses.quick_restarts = timeout.actions.restart;
      }
      const std::size_t at = state * hw::kTimers + timer;
      image_.to_sequencer(sequencer::kTimeoutNs[at], timeout.time_ns);
      image_.to_sequencer(sequencer::kTimeoutActions[at], packed(timeout.actions).pack());
      if (placements_.tables_used == 0) continue;
      image_.to_sequencer(sequencer::kTimeoutEntries[at], at_place(timeout.actions.place, [&] {
                                                            return tables_.use(timeout);
                                                          }).pack());
    }
    image_.to_sequencer(sequencer::kStateUses[state], uses.pack());
  }

  void write_rules() {
    hw::SequencerRules rules{event_set(program_.drops), event_set(program_.restarts)};
    if (program_.keep) {
      rules.keep_events = event_set({&program_.keep->of, 1});
      rules.keep_bytes = static_cast<std::uint16_t>(program_.keep->bytes);
    }
    const auto beyond = [](std::size_t named, std::size_t all) {
      return static_cast<std::uint8_t>(bits_below(all) - bits_below(named));
    };
    const hw::SequencerOptions options{
        .entry_counters = beyond(placements_.counters.size(), counters_.size()),
        .entry_timers = beyond(placements_.timers.size(), timers_.size()),
        .button_triggers = program_.button_triggers(),
        .trigger_restarts = program_.trigger_restarts,
        .tests_used = extractors_.size() != 0 || !memory_.counter_tests.empty(),
        .sources_used = extractors_.uses_sources(),
        .pairs_used = bits_below(extractors_.pairs()),
        .windows_used = bits_below(windows_.size()),
        .tables_used = placements_.tables_used,
        .keyed_timers = placements_.keyed_timers};
    image_.to_sequencer(sequencer::kForwarding, forwarding_.pack());
    image_.to_sequencer(sequencer::kRules, rules.pack());
    image_.to_sequencer(sequencer::kOptions, options.pack());
  }

  void write_memory() {
    require_capacity(extractors_.pairs(), capacity_.pairs, "comparisons of one word with another");
    require_capacity(extractors_.size(), capacity_.extractors(),
                     "fields to remember or to compare");
    require_capacity(memory_.counter_tests.size(), capacity_.counter_tests(), "tests of counters");
    // The same version of the image brought both.
    if (extractors_.uses_sources() && capacity_.pairs == 0)
      throw InputError("the device's BusEngine is too old to remember such a field; update it");
    extractors_.write(image_);
    tables_.write(image_);
    for (std::size_t i = 0; i < memory_.counter_tests.size(); ++i) {
      image_.to_sequencer(sequencer::kCounterTest[i], memory_.counter_tests[i].setting.pack());
      image_.to_sequencer(sequencer::kCounterTestNumber[i], memory_.counter_tests[i].number);
    }
    for (std::size_t i = 0; i < windows_.size(); ++i)
      image_.to_sequencer(sequencer::kWindow[i], windows_[i].pack());
  }

  // If the events do not fit, the error gets the place of the first one that is too much.
  MatchTables compile_match_tables() {
    const std::span<const Expression> events = events_.all;
    try {
      return compile_events(events, extractors_.comparators(), capacity_);
    } catch (const InputError& error) {
      for (std::size_t count = 1; count <= events.size(); ++count) {
        try {
          compile_events(events.first(count), extractors_.comparators(), capacity_);
        } catch (const InputError&) {
          throw PlacedError(events[count - 1].place, error.what());
        }
      }
      throw;
    }
  }

  MatchTables write_match_tables() {
    MatchTables tables = compile_match_tables();
    write_truth_tables(tables, image_.writes);
    const auto write_used = [this](hw::Register where, std::size_t count) {
      image_.writes.push_back({match::kType, where, bits_below<std::uint32_t>(count)});
    };
    write_used(match::kComparatorsUsed, tables.comparators.size());
    write_used(match::kGatesUsed, tables.gates.size());
    write_used(match::kTermsUsed, tables.terms.size());
    return tables;
  }

  void list_resources(const MatchTables& tables, std::size_t most_branches) {
    image_.resources = {{"states", program_.states.size(), capacity_.states},
                        {"branches", most_branches, hw::kBranches, "in a state"},
                        {"events", events_.all.size(), capacity_.events},
                        {"comparators", tables.comparators.size(), capacity_.comparators},
                        {"terms", tables.terms.size(), capacity_.terms},
                        {"gates", tables.gates.size(), capacity_.gates},
                        {"counters", counters_.size(), capacity_.counters},
                        {"counter_tests", memory_.counter_tests.size(), capacity_.counter_tests()},
                        {"timers", timers_.size(), capacity_.timers},
                        {"values", placements_.values.size(), capacity_.values},
                        {"extractors", extractors_.size(), capacity_.extractors()},
                        {"pairs", extractors_.pairs(), capacity_.pairs},
                        {"patterns", tables.patterns(), capacity_.patterns},
                        {"windows", windows_.size(), capacity_.windows},
                        {"tables", static_cast<std::size_t>(std::popcount(placements_.tables_used)),
                         capacity_.tables},
                        {"accesses", tables_.most_accesses(), hw::kAccesses, "of a table"},
                        {"entry_tests", tables_.most_tests(), hw::kEntryTests, "of a table"}};
  }

  static constexpr unsigned kSourceBits = std::bit_width(hw::kExtractors - 1);

  const Program& program_;
  const Capacity& capacity_;
  Events events_;
  Extractors extractors_{events_, capacity_.protocol};
  Placements placements_{program_, capacity_, extractors_};
  KeyTables tables_{program_, placements_, extractors_};
  MemoryTests memory_{program_, placements_, extractors_, tables_};
  // The place of each one's user.
  std::vector<std::string> counters_ = placements_.counters;
  std::vector<std::string> timers_ = placements_.timers;
  std::vector<hw::SequencerWindow> windows_;
  std::vector<std::vector<std::size_t>> windows_of_;  // Each state's, in the order of its branches
  hw::SequencerForwarding forwarding_{};
  unsigned forwarded_ = 0;  // Values whose bypass has been chosen
  Image image_;
};

// The header fields that the program compares with constants, and that have a name.
std::vector<Number> tested_fields(const Program& program) {
  std::vector<Number> numbers;
  for_each_expression(program, [&](const Expression& expression) {
    expression.root.for_each_leaf([&](const Node& leaf) {
      const protocol::Field* const field =
          protocol::field_at(leaf.test.operand, program.description);
      if (field == nullptr || numbers.size() == hw::kExtractors) return;
      intern(numbers, {{.operand = field->operand, .mask = field->mask},
                       protocol::ones(field->operand.bits),
                       std::string(field->name)});
    });
  });
  return numbers;
}

}  // namespace

Image compile(const Program& program, const Capacity& capacity) {
  const std::vector<Number> fields =
      program.shows_fields ? tested_fields(program) : std::vector<Number>();
  for (std::size_t shown = fields.size();; --shown) {
    try {
      return at_place("", [&] {
        return Compiler(program, capacity).compile({fields.data(), shown});
      });
    } catch (const PlacedError& error) {
      if (shown > 0) continue;
      throw InputError(fmt::format(
          "{}: {}", error.place.empty() ? printable(program.origin) : error.place, error.what()));
    }
  }
}

}  // namespace ibscope::trigger
