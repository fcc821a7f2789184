#include "ibscope/trigger/machine.hpp"

#include <algorithm>

namespace ibscope::trigger {
namespace {

// Counters stop at both ends.
Value counted(Value count, const Change& change, const protocol::Subject* subject) {
  constexpr Value kMost = UINT32_MAX;
  Value amount = static_cast<std::uint64_t>(std::abs(change.amount));
  if (change.number) amount = change.number->read(*subject).value_or(0);
  if (change.amount < 0) return count - std::min(count, amount);
  return count + std::min(kMost - count, amount);
}

}  // namespace

Machine::Machine(const Program& program, std::uint64_t start_ns, std::optional<std::uint32_t> keys)
    : program_(program),
      button_triggers_(program.button_triggers()),
      entries_(program.states.size()),
      now_ns_(start_ns) {
  memory_.reserve(program.variables.size());
  for (const Variable& variable : program.variables) memory_.emplace_back(variable, keys);
  for (const State& state : program.states)
    matches_.resize(std::max(matches_.size(), state.branches.size()));
  Step first;
  act({.restart = true}, first);
}

// On a tie, the timer that the program starts first wins, and the state's own comes last.
void Machine::find_deadline() {
  const auto rank = [](const Timeout& timeout) { return timeout.timer.value_or(SIZE_MAX); };
  deadline_ns_ = UINT64_MAX;
  next_timeout_ = nullptr;
  for (const Timeout& timeout : program_.states[state_].timeouts) {
    std::optional<std::uint64_t> started = timeout.timer ? std::nullopt : entered_ns_;
    if (const auto* const oldest = timeout.timer ? memory_[*timeout.timer].oldest() : nullptr)
      started = static_cast<std::uint64_t>(oldest->value);
    if (!started) continue;
    const std::uint64_t deadline = *started + std::min(timeout.time_ns, UINT64_MAX - *started);
    if (next_timeout_ == nullptr ||
        std::pair(deadline, rank(timeout)) < std::pair(deadline_ns_, rank(*next_timeout_))) {
      deadline_ns_ = deadline;
      next_timeout_ = &timeout;
    }
  }
}

// A time-out has no subject, and its changes need none.
void Machine::apply(const Change& change, const protocol::Subject* subject) {
  Entries& entries = memory_[change.variable];
  if (change.forgets_all) entries.wipe();
  if (!change.entry) return;
  const auto key = change.entry->parts.empty() ? 0 : change.entry->key_of(*subject);
  if (!key) return;
  if (change.forgets) return entries.forget(*key);

  std::optional<Value> value = now_ns_;
  const Variable::Type type = program_.variables[change.variable].type;
  if (type == Variable::Type::kValue) {
    value = change.number->read(*subject);
    if (!value) return entries.forget(*key);
    if (change.amount != 0)
      value = (*value + change.amount) & protocol::ones(change.number->width());
  } else if (type == Variable::Type::kCounter) {
    const Value* const count = change.from_zero ? nullptr : entries.find(*key);
    value = counted(count != nullptr ? *count : 0, change, subject);
    // It may be the lost entry, whose count is unknown.
    if (count == nullptr && !change.from_zero && entries.is_lossy()) value.reset();
  }
  if (value && entries.store(*key, *value)) return;
  ++keys_lost_;
  if (program_.loss_disarms(change.variable)) disarm();
}

void Machine::act(const Actions& actions, Step& step, const protocol::Subject* subject) {
  const bool restarts = actions.restart || ((step.trigger || actions.trigger) && !actions.target &&
                                            program_.trigger_restarts);
  step.trigger |= actions.trigger && !is_disarmed_;
  if (restarts) std::ranges::for_each(memory_, &Entries::wipe);
  for (const Change& change : actions.changes) apply(change, subject);
  if (restarts || actions.target) {
    for (std::size_t i = 0; i < program_.states[state_].branches.size(); ++i) {
      matches_[i].count = 0;
      if (!matches_[i].times_ns.empty()) matches_[i].times_ns.clear();
    }
    state_ = actions.target.value_or(0);
    ++entries_[state_];
    entered_ns_ = now_ns_;
  }
  const auto levels = static_cast<std::uint8_t>((levels_ & ~actions.lower) | actions.raise);
  if (levels != levels_ || actions.pulse != 0)
    step.output = {levels, static_cast<std::uint8_t>(actions.pulse)};
  levels_ = levels;
  step.drop |= actions.drop;
  if (actions.keep_bytes != 0) step.keep_bytes = std::min(step.keep_bytes, actions.keep_bytes);
  find_deadline();
}

Step Machine::expire() {
  // A named timer may have run out before its state was entered.
  now_ns_ = std::max(now_ns_, deadline_ns_);
  Step step{.time_ns = now_ns_, .from = state_, .timeout = next_timeout_};
  if (const auto timer = next_timeout_->timer) {
    step.key = memory_[*timer].oldest()->key;
    if (program_.variables[*timer].is_keyed()) step.entry = program_.started_as(*timer);
    memory_[*timer].forget(step.key);
  } else {
    entered_ns_.reset();
  }
  act(step.timeout->actions, step);
  return step;
}

const Branch* Machine::choose(const protocol::Subject& subject) {
  for (const Branch& branch : program_.states[state_].branches) {
    const Truth truth = branch.when.judge(subject, memory_);
    if (truth == Truth::kYes) return &branch;
    if (truth == Truth::kUnknown && branch.doubt_disarms()) disarm();
  }
  return nullptr;
}

// Gives the matches so far, and starts anew if they are enough.
std::uint32_t Machine::count_match(const Branch& branch) {
  auto& [count, times_ns] = matches_[&branch - program_.states[state_].branches.data()];
  ++count;
  if (branch.within_ns) {
    while (!times_ns.empty() && now_ns_ - times_ns.front() > *branch.within_ns)
      times_ns.pop_front();
    times_ns.push_back(now_ns_);
    count = static_cast<std::uint32_t>(times_ns.size());
    if (count == branch.times) times_ns.clear();
  }
  return count == branch.times ? std::exchange(count, 0) : count;
}

Step Machine::take(const protocol::Subject& subject) {
  static const Actions kRestart{.restart = true};
  static const Actions kNothing;
  const auto holds = [&subject](const Expression& rule) { return rule.matches(subject); };
  now_ns_ = subject.record.time_ns;
  Step step{.time_ns = now_ns_, .from = state_};
  step.trigger = subject.record.kind == Kind::kButton && button_triggers_;
  step.drop = std::ranges::any_of(program_.drops, holds);
  if (program_.keep && holds(program_.keep->of)) step.keep_bytes = program_.keep->bytes;

  if (const auto rule = std::ranges::find_if(program_.restarts, holds);
      rule != program_.restarts.end()) {
    step.restart_rule = &*rule;
    is_disarmed_ = false;
    act(kRestart, step);
    return step;
  }
  step.branch = choose(subject);
  if (step.branch != nullptr) step.matches = count_match(*step.branch);
  if (const Actions* const actions = step.actions()) {
    const Entry* const entry = actions->trigger ? step.branch->keyed_entry() : nullptr;
    if (const auto key = entry != nullptr ? entry->key_of(subject) : std::nullopt) {
      step.entry = entry;
      step.key = *key;
    }
    act(*actions, step, &subject);
  } else if (step.trigger) {
    act(kNothing, step);
  }
  return step;
}

}  // namespace ibscope::trigger
