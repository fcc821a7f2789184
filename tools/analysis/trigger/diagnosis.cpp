#include "analysis/trigger/diagnosis.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/trigger/findings.hpp"

namespace ibscope::trigger {
namespace {

using protocol::Subject;

constexpr Value kFar = ~Value{0};

struct Miss {
  std::uint32_t failing = 0;
  Value distance = 0;
  const Node* leaf = nullptr;
  bool wanted = true;

  [[nodiscard]] bool closer_than(const Miss& other) const {
    return std::tie(failing, distance) < std::tie(other.failing, other.distance);
  }
  // A test of the packet comes first, since it may be why nothing was remembered.
  [[nodiscard]] bool explains_better_than(const Miss& other) const {
    if (leaf == nullptr || other.leaf == nullptr) return leaf != nullptr;
    return std::pair(!leaf->recalls(), distance) >
           std::pair(!other.leaf->recalls(), other.distance);
  }
};

Value between(Value a, Value b) { return a < b ? b - a : a - b; }

Value distance_of(const Node& leaf, bool wanted, const Subject& subject, const Memory& memory) {
  if (leaf.comparison) {
    const auto [a, b] = sides_of(*leaf.comparison, subject, memory);
    // An entry that was lost might have matched.
    const EntryPointer& entry = leaf.comparison->entry;
    if (!a || !b) return entry && evaluate(leaf, subject, memory) == Truth::kUnknown ? 0 : kFar;
    const auto& wrap = leaf.comparison->wrap;
    if (!wrap) return between(*a, *b);
    const auto apart = [&wrap, difference = *a - *b](Value end) {
      const Value mask = protocol::ones(wrap->bits);
      return std::min((difference - end) & mask, (end - difference) & mask);
    };
    return std::min(apart(wrap->range.low), apart(wrap->range.high));
  }
  if (leaf.test.pattern) return kFar - 1;
  const auto value = protocol::read(leaf.test.operand, subject);
  // A packet that has the field is closer than one that is merely of another kind or direction.
  if (!value || leaf.test.operand.bits == 1) return value ? kFar - 1 : kFar;
  Value distance = kFar;
  const Value masked = *value & leaf.test.mask;
  for (const Range& range : leaf.test.ranges) {
    if (leaf.test.outside != wanted) {
      distance = std::min({distance, between(masked, range.low), between(masked, range.high)});
    } else if (masked >= range.low && masked <= range.high) {
      // It must get out of the range, which it cannot do past the ends of the field.
      if (range.low > 0) distance = masked - range.low + 1;
      if (range.high < leaf.test.mask) distance = std::min(distance, range.high - masked + 1);
    }
  }
  return distance;
}

Miss miss_of(const Node& node, bool wanted, const Subject& subject, const Memory& memory) {
  if (node.type == Node::Type::kNot)
    return miss_of(node.children.front(), !wanted, subject, memory);
  if (node.type != Node::Type::kAnd && node.type != Node::Type::kOr) {
    if (evaluate(node, subject, memory) == (wanted ? Truth::kYes : Truth::kNo)) return {};
    return {1, distance_of(node, wanted, subject, memory), &node, wanted};
  }
  const bool all_needed = (node.type == Node::Type::kAnd) == wanted;
  Miss result = all_needed ? Miss{} : Miss{UINT16_MAX, kFar};
  for (const Node& child : node.children) {
    const Miss part = miss_of(child, wanted, subject, memory);
    const std::uint32_t failing = result.failing + part.failing;
    if (all_needed ? part.explains_better_than(result) : part.closer_than(result)) result = part;
    if (all_needed) result.failing = failing;
  }
  return result;
}

}  // namespace

Diagnosis::Diagnosis(const Program& program, std::uint64_t start_ns)
    : program_(program),
      moves_to_trigger_(program.moves_to_trigger()),
      histories_(program.states.size()),
      timed_out_ns_(program.states.size()),
      longest_runs_(program.variables.size()),
      entered_ns_(start_ns) {}

bool Diagnosis::makes_progress(std::uint32_t state, const Actions& actions) const {
  const auto next = actions.enters();
  return actions.trigger ||
         (next && moves_to_trigger_[*next].value_or(UINT32_MAX) < moves_to_trigger_[state]);
}

void Diagnosis::find_late_matches(const Machine& machine, const Subject& subject) {
  for (std::uint32_t state = 0; state < timed_out_ns_.size(); ++state) {
    if (!timed_out_ns_[state]) continue;
    const auto& branches = program_.states[state].branches;
    const auto branch = std::ranges::find_if(branches, [&](const Branch& candidate) {
      return makes_progress(state, candidate.actions) &&
             candidate.when.judge(subject, machine.memory()) == Truth::kYes;
    });
    if (branch == branches.end()) continue;
    const std::uint64_t time_ns = subject.record.time_ns;
    const std::uint64_t late_ns = time_ns - std::min(*timed_out_ns_[state], time_ns);
    timed_out_ns_[state].reset();
    std::optional<LateMatch>& least_late = histories_[state].least_late;
    if (!least_late || late_ns < least_late->late_ns)
      least_late = LateMatch{&*branch, late_ns, subject.frame, time_ns};
  }
}

void Diagnosis::watch_timers(const Machine& machine, std::uint64_t time_ns) {
  for (const Timeout& timeout : program_.states[machine.state()].timeouts) {
    const auto* const oldest = timeout.timer ? machine.memory()[*timeout.timer].oldest() : nullptr;
    if (oldest == nullptr) continue;
    const auto ran_ns =
        static_cast<std::uint64_t>(time_ns - std::min<Value>(oldest->value, time_ns));
    std::optional<LongestRun>& longest = longest_runs_[*timeout.timer];
    if (!longest || ran_ns > longest->time_ns) longest = {ran_ns, oldest->key};
  }
}

void Diagnosis::before_event(const Machine& machine, const Subject& subject) {
  watch_timers(machine, subject.record.time_ns);
  histories_[machine.state()].kinds |= protocol::kind_bit(subject.record.kind);
  find_late_matches(machine, subject);
  std::optional<NearMiss>& closest = histories_[machine.state()].closest;
  for (const Branch& branch : program_.states[machine.state()].branches) {
    if (!makes_progress(machine.state(), branch.actions) ||
        (branch.when.kinds & protocol::kind_bit(subject.record.kind)) == 0) {
      continue;
    }
    const Miss miss = miss_of(branch.when.root, true, subject, machine.memory());
    if (miss.failing != 0 && miss.leaf == nullptr) continue;
    if (miss.failing == 0 && branch.times > 1) continue;
    if (closest && !miss.closer_than({closest->failing, closest->distance})) continue;
    closest = NearMiss{&branch, miss.failing,  miss.distance,         {},
                       {},      subject.frame, subject.record.time_ns};
    if (miss.failing == 0) continue;
    closest->comparison = miss.leaf->test.text;
    closest->found = found_instead(*miss.leaf, subject, machine.memory());
    if (const protocol::Operand& tested = miss.leaf->test.operand;
        miss.wanted && tested.source == protocol::Source::kKind)
      closest->wanted_kind = static_cast<Kind>(tested.bit);
  }
}

void Diagnosis::after_step(const Machine& machine, const Step& step) {
  StateHistory& history = histories_[step.from];
  history.longest_stay_ns =
      std::max(history.longest_stay_ns, step.time_ns - std::min(entered_ns_, step.time_ns));
  const bool acted = step.branch != nullptr && step.matches == step.branch->times;
  if (step.branch != nullptr && !acted && step.matches > history.most_matches &&
      makes_progress(step.from, step.branch->actions)) {
    history.most_matched = step.branch;
    history.most_matches = step.matches;
  }
  if (step.restart_rule != nullptr || (acted && step.branch->actions.enters()) ||
      (step.timeout != nullptr && step.timeout->actions.enters())) {
    entered_ns_ = step.time_ns;
    if (step.timeout != nullptr) timed_out_ns_[step.from] = step.time_ns;
    timed_out_ns_[machine.state()].reset();
  }
}

}  // namespace ibscope::trigger
