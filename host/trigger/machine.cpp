#include "ibscope/trigger/machine.hpp"

#include <algorithm>

namespace ibscope::trigger {

Machine::Machine(const Program& program, std::uint64_t start_ns)
    : program_(program),
      button_triggers_(program.button_triggers()),
      memory_{std::vector<std::uint32_t>(program.counters.size()),
              std::vector<std::optional<Value>>(program.values.size())},
      started_ns_(program.timers.size() + 1),
      now_ns_(start_ns) {
  Step first;
  act({.restart = true}, first);
}

std::size_t Machine::timer_of(const Timeout& timeout) const {
  return timeout.timer.value_or(program_.timers.size());
}

void Machine::find_deadline() {
  deadline_ns_ = UINT64_MAX;
  next_timeout_ = nullptr;
  for (const Timeout& timeout : program_.states[state_].timeouts) {
    const auto& started = started_ns_[timer_of(timeout)];
    if (!started) continue;
    const std::uint64_t deadline = *started + std::min(timeout.time_ns, UINT64_MAX - *started);
    if (next_timeout_ == nullptr || std::pair(deadline, timer_of(timeout)) <
                                        std::pair(deadline_ns_, timer_of(*next_timeout_))) {
      deadline_ns_ = deadline;
      next_timeout_ = &timeout;
    }
  }
}

void Machine::act(const Actions& actions, Step& step) {
  step.trigger |= actions.trigger;
  const bool restarts =
      actions.restart || (step.trigger && !actions.target && program_.trigger_restarts);
  if (restarts) {
    std::ranges::fill(memory_.counters, 0);
    std::ranges::fill(memory_.values, std::nullopt);
    std::ranges::fill(started_ns_, std::nullopt);
  }
  for (std::size_t i = 0; i < memory_.counters.size(); ++i) {
    if ((actions.clear >> i & 1) != 0) memory_.counters[i] = 0;
    if ((actions.count >> i & 1) != 0 && memory_.counters[i] != UINT32_MAX) ++memory_.counters[i];
  }
  for (std::size_t i = 0; i < program_.timers.size(); ++i) {
    if ((actions.stop >> i & 1) != 0) started_ns_[i].reset();
    if ((actions.start >> i & 1) != 0) started_ns_[i] = now_ns_;
  }
  if (restarts || actions.target) {
    state_ = actions.target.value_or(0);
    matches_.resize(program_.states[state_].branches.size());
    std::ranges::fill(matches_, 0);
    started_ns_.back() = now_ns_;
  }
  const auto levels = static_cast<std::uint8_t>((levels_ & ~actions.lower) | actions.raise);
  if (levels != levels_ || actions.pulse != 0)
    step.output = {levels, static_cast<std::uint8_t>(actions.pulse)};
  levels_ = levels;
  step.drop |= actions.drop;
  if (actions.keep_bytes != 0) step.keep_bytes = std::min(step.keep_bytes, actions.keep_bytes);
  find_deadline();
}

void Machine::remember(const Remember& remember, const protocol::Subject& subject) {
  auto value = extract(remember.operand, remember.mask, subject);
  if (value && remember.addend != 0)
    value = (*value + remember.addend) & protocol::ones(remember.width());
  memory_.values[remember.value] = value;
}

Step Machine::expire() {
  // A named timer may have run out before its state was entered.
  now_ns_ = std::max(now_ns_, deadline_ns_);
  Step step{.time_ns = now_ns_, .from = state_, .timeout = next_timeout_};
  started_ns_[timer_of(*next_timeout_)].reset();
  act(step.timeout->actions, step);
  return step;
}

Step Machine::take(const protocol::Subject& subject) {
  static const Actions kRestart{.restart = true};
  static const Actions kNothing;
  const auto holds = [&](const Expression& expression) {
    return expression.matches(subject, memory_);
  };
  now_ns_ = subject.record.time_ns;
  Step step{.time_ns = now_ns_, .from = state_};
  step.trigger = subject.record.kind == Kind::kButton && button_triggers_;
  step.drop = std::ranges::any_of(program_.drops, holds);
  if (program_.keep && holds(program_.keep->of)) step.keep_bytes = program_.keep->bytes;

  if (const auto rule = std::ranges::find_if(program_.restarts, holds);
      rule != program_.restarts.end()) {
    step.restart_rule = &*rule;
    act(kRestart, step);
    return step;
  }
  const std::vector<Branch>& branches = program_.states[state_].branches;
  const auto branch = std::ranges::find_if(branches, holds, &Branch::when);
  if (branch != branches.end()) {
    std::uint32_t& matches = matches_[branch - branches.begin()];
    step.branch = &*branch;
    step.matches = ++matches;
    if (matches == branch->times) {
      matches = 0;
      act(branch->actions, step);
      for (const Remember& what : branch->actions.remember) remember(what, subject);
      return step;
    }
  }
  if (step.trigger) act(kNothing, step);
  return step;
}

}  // namespace ibscope::trigger
