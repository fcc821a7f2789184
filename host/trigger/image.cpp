#include "ibscope/trigger/image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "comparison.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "memory_tests.hpp"
#include "truth_tables.hpp"

namespace ibscope::trigger {
namespace {

namespace match = hw::match;
namespace sequencer = hw::sequencer;

// Each time-out takes core cycles, so a faster loop of them would never catch up with the clock.
constexpr std::uint64_t kShortestLoopNs = 100;

std::optional<std::uint32_t> after_timeout(const Program& program, std::uint32_t state,
                                           const Actions& actions) {
  if (const auto next = actions.enters()) return next;
  if (actions.trigger && program.trigger_restarts) return 0;
  return actions.start != 0 ? std::optional(state) : std::nullopt;
}

// Whether short time-outs alone can lead from a state back to it.
bool loops_too_fast(const Program& program, std::uint32_t first) {
  std::vector<std::uint32_t> reached{first};
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const Timeout& timeout : program.states[reached[i]].timeouts) {
      const auto next = after_timeout(program, reached[i], timeout.actions);
      if (timeout.time_ns >= kShortestLoopNs || !next) continue;
      if (*next == first) return true;
      intern(reached, *next);
    }
  }
  return false;
}

class Compiler {
 public:
  Compiler(const Program& program, const Capacity& capacity)
      : program_(program), capacity_(capacity), memory_(program, capacity) {}

  Image compile() {
    allocate();
    std::vector<std::vector<Entry>> entries;
    std::size_t most_branches = 0;
    for (const State& state : program_.states) {
      entries.push_back(entries_of(state));
      most_branches = std::max(most_branches, entries.back().size());
    }
    for (std::size_t state = 0; state < entries.size(); ++state) write_state(state, entries[state]);
    write_rules();
    write_memory_tests();
    const MatchTables tables = compile_events(events_, extractor_comparators(), capacity_);
    write_match_tables(tables);

    for (const Expression& event : events_) image_.event_names.push_back(event.text);
    image_.resources = {{"states", program_.states.size(), capacity_.states},
                        {"branches", most_branches, hw::kBranches},
                        {"events", events_.size(), capacity_.events},
                        {"comparators", tables.comparators.size(), capacity_.comparators},
                        {"terms", tables.terms.size(), capacity_.terms},
                        {"gates", tables.gates.size(), capacity_.gates},
                        {"counters", counters_, capacity_.counters},
                        {"counter_tests", memory_.counter_tests.size(), hw::kCounterTests},
                        {"timers", timers_, capacity_.timers},
                        {"values", memory_.registers(), capacity_.values},
                        {"extractors", memory_.extractors.size(), hw::kExtractors}};
    return std::move(image_);
  }

 private:
  struct Entry {
    hw::SequencerBranchCondition condition;
    const Branch* branch;
  };

  // Named counters and timers come first. The others belong to whichever state is current.
  void allocate() {
    require_capacity(program_.states.size(), capacity_.states, "states");
    counters_ = program_.counters.size();
    timers_ = program_.timers.size();
    for (std::uint32_t i = 0; i < program_.states.size(); ++i) {
      const State& state = program_.states[i];
      const auto repeats =
          std::ranges::count_if(state.branches, [](const Branch& b) { return b.times > 1; });
      counters_ = std::max(counters_, program_.counters.size() + repeats);
      if (std::ranges::any_of(state.timeouts, [](const Timeout& t) { return !t.timer; })) {
        timers_ = program_.timers.size() + 1;
      }
      if (loops_too_fast(program_, i)) {
        throw InputError(fmt::format(
            "state {} comes back to itself by time-outs alone; one of them must be {} ns or more",
            in_quotes(state.name), kShortestLoopNs));
      }
    }
    require_capacity(counters_, capacity_.counters, "counters");
    require_capacity(timers_, capacity_.timers, "timers");
  }

  std::uint8_t event_of(const Expression& wanted) {
    const auto found = std::ranges::find_if(events_, [&wanted](const Expression& event) {
      return event.kinds == wanted.kinds && event.root.same_as(wanted.root);
    });
    const auto index = found - events_.begin();
    if (found == events_.end()) events_.push_back(wanted);
    return static_cast<std::uint8_t>(index);
  }

  std::uint16_t event_set(std::span<const Expression> expressions) {
    unsigned set = 0;
    // Too many events are refused once all are counted.
    for (const Expression& expression : expressions)
      set |= 1U << event_of(expression) % match::kMaxEvents;
    return static_cast<std::uint16_t>(set);
  }

  std::vector<Entry> entries_of(const State& state) {
    std::vector<Entry> entries;
    auto counter = static_cast<std::uint8_t>(program_.counters.size());
    for (const Branch& branch : state.branches) {
      for (Alternative& way : memory_.split(branch.when.root)) {
        const Expression event{.root = joined(Node::Type::kAnd, std::move(way.event)),
                               .kinds = branch.when.kinds,
                               .text = (way.tests_set | way.tests_clear) == 0
                                           ? branch.when.text
                                           : "part of: " + branch.when.text};
        entries.push_back({{static_cast<std::uint16_t>(way.tests_set),
                            static_cast<std::uint16_t>(way.tests_clear), event_of(event),
                            branch.times > 1, counter},
                           &branch});
      }
      if (branch.times > 1) ++counter;
    }
    require_capacity(entries.size(), hw::kBranches,
                     fmt::format("branches in state {} ({})", in_quotes(state.name), state.place));
    return entries;
  }

  static hw::Actions packed(const Actions& actions) {
    const auto byte = [](std::uint32_t bits) { return static_cast<std::uint8_t>(bits); };
    return {byte(actions.target.value_or(0)),
            actions.target.has_value(),
            actions.restart,
            actions.trigger,
            actions.drop,
            byte(actions.count),
            byte(actions.clear),
            byte(actions.start),
            byte(actions.stop),
            byte(actions.raise),
            byte(actions.lower),
            byte(actions.pulse)};
  }

  [[nodiscard]] bool is_quick(const Actions& actions) const {
    const hw::Actions all = packed(actions);
    const auto next = actions.enters();
    return next && program_.states[*next].timeouts.empty() &&
           all == hw::Actions{.target = all.target, .move = all.move, .restart = all.restart};
  }

  // Each value has a bypass from one extractor: the first from which a branch remembers it. The
  // sequencer must pause after an event that remembers it from another.
  void forward(const hw::SequencerBranchPacket& packet, unsigned event) {
    constexpr unsigned kSourceBits = std::bit_width(hw::kExtractors - 1);
    for (unsigned value = 0; value < hw::kValues; ++value) {
      if ((packet.remember >> value & 1) == 0) continue;
      const unsigned field = (hw::kExtractors - 1) << kSourceBits * value;
      if ((forwarded_ >> value & 1) == 0) {
        forwarding_.sources |= static_cast<std::uint16_t>(packet.sources & field);
      } else if (((forwarding_.sources ^ packet.sources) & field) != 0) {
        forwarding_.pause_events |= static_cast<std::uint16_t>(1U << event % match::kMaxEvents);
      }
    }
    forwarded_ |= packet.remember;
  }

  void write_state(std::size_t state, const std::vector<Entry>& entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const std::size_t at = state * hw::kBranches + i;
      const Branch& branch = *entries[i].branch;
      hw::SequencerBranchPacket packet{.keep_bytes =
                                           static_cast<std::uint16_t>(branch.actions.keep_bytes)};
      for (const Remember& remember : branch.actions.remember) memory_.remember(remember, packet);
      forward(packet, entries[i].condition.event_number);
      to_sequencer(sequencer::kBranchCondition[at], entries[i].condition.pack());
      to_sequencer(sequencer::kBranchTimes[at], branch.times);
      to_sequencer(sequencer::kBranchActions[at], packed(branch.actions).pack());
      to_sequencer(sequencer::kBranchPacket[at], packet.pack());
    }
    hw::SequencerStateUses uses{.branches = bits_below(entries.size())};
    for (const Timeout& timeout : program_.states[state].timeouts) {
      const std::size_t timer = timeout.timer.value_or(program_.timers.size());
      uses.timeouts |= static_cast<std::uint8_t>(1U << timer);
      // Only one can be quick. The state's own timer is the last, and runs out most often.
      if (is_quick(timeout.actions) && 1U << timer > uses.quick) {
        uses.quick = static_cast<std::uint8_t>(1U << timer);
        uses.has_quick_target = true;
        uses.quick_target = static_cast<std::uint8_t>(timeout.actions.enters().value_or(0));
        uses.quick_restarts = timeout.actions.restart;
      }
      to_sequencer(sequencer::kTimeoutNs[state * hw::kTimers + timer], timeout.time_ns);
      to_sequencer(sequencer::kTimeoutActions[state * hw::kTimers + timer],
                   packed(timeout.actions).pack());
    }
    to_sequencer(sequencer::kStateUses[state], uses.pack());
  }

  void write_rules() {
    hw::SequencerRules rules{event_set(program_.drops), event_set(program_.restarts)};
    if (program_.keep) {
      rules.keep_events = event_set({&program_.keep->of, 1});
      rules.keep_bytes = static_cast<std::uint16_t>(program_.keep->bytes);
    }
    const hw::SequencerOptions options{
        static_cast<std::uint8_t>(bits_below(counters_) - bits_below(program_.counters.size())),
        static_cast<std::uint8_t>(bits_below(timers_) - bits_below(program_.timers.size())),
        program_.button_triggers(), program_.trigger_restarts,
        !memory_.extractors.empty() || !memory_.counter_tests.empty()};
    to_sequencer(sequencer::kForwarding, forwarding_.pack());
    to_sequencer(sequencer::kRules, rules.pack());
    to_sequencer(sequencer::kOptions, options.pack());
  }

  void write_memory_tests() {
    for (std::size_t i = 0; i < memory_.extractors.size(); ++i) {
      to_sequencer(sequencer::kExtractor[i], memory_.extractors[i].setting.pack());
      to_sequencer(sequencer::kExtractorAddend[i], memory_.extractors[i].addend);
    }
    for (std::size_t i = 0; i < memory_.counter_tests.size(); ++i) {
      to_sequencer(sequencer::kCounterTest[i], memory_.counter_tests[i].setting.pack());
      to_sequencer(sequencer::kCounterTestNumber[i], memory_.counter_tests[i].number);
    }
  }

  [[nodiscard]] std::vector<Comparator> extractor_comparators() const {
    std::vector<Comparator> comparators;
    std::ranges::transform(memory_.extractors, std::back_inserter(comparators),
                           &MemoryTests::Extractor::comparator);
    return comparators;
  }

  void write_match_tables(const MatchTables& tables) {
    write_truth_tables(tables, image_.writes);
    to_match(match::kComparatorsUsed, bits_below<std::uint32_t>(tables.comparators.size()));
    to_match(match::kGatesUsed, bits_below<std::uint32_t>(tables.gates.size()));
    to_match(match::kTermsUsed, bits_below<std::uint32_t>(tables.terms.size()));
  }

  void to_match(hw::Register where, std::uint64_t value) {
    image_.writes.push_back({match::kType, where, value});
  }
  void to_sequencer(hw::Register where, std::uint64_t value) {
    image_.writes.push_back({sequencer::kType, where, value});
  }

  const Program& program_;
  const Capacity& capacity_;
  MemoryTests memory_;
  std::vector<Expression> events_;
  std::size_t counters_ = 0;
  std::size_t timers_ = 0;
  hw::SequencerForwarding forwarding_{};
  unsigned forwarded_ = 0;  // Values whose bypass has been chosen
  Image image_;
};

}  // namespace

Image compile(const Program& program, const Capacity& capacity) {
  try {
    return Compiler(program, capacity).compile();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", printable(program.origin), error.what()));
  }
}

}  // namespace ibscope::trigger
