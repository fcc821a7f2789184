#include "capture/trigger_coverage.hpp"

namespace ibscope::capture {

TriggerCoverage::Run::Run(TriggerCoverage& coverage, std::uint64_t start_ns)
    : coverage_(coverage), machine_(coverage.trigger().program, start_ns) {
  coverage_.states_.insert(machine_.state());
}

void TriggerCoverage::Run::take(const Record& record) {
  // A time-out's record has the time of its deadline.
  pass_time(record.time_ns + (record.kind == Kind::kTimer ? 1 : 0));
  const bool is_event =
      record.kind != Kind::kTimer && record.kind != Kind::kOutput && record.kind != Kind::kEnd;
  if (is_event && !has_fired_) note(machine_.take(protocol::Subject(record)));
}

void TriggerCoverage::Run::pass_time(std::uint64_t time_ns) {
  while (!has_fired_ && machine_.due(time_ns)) note(machine_.expire());
}

void TriggerCoverage::Run::note(const trigger::Step& step) {
  if (step.branch != nullptr && step.actions() != nullptr) coverage_.branches_.insert(step.branch);
  if (step.timeout != nullptr) coverage_.timeouts_.insert(step.timeout);
  coverage_.states_.insert(machine_.state());
  has_fired_ = step.trigger;
}

std::vector<std::string> TriggerCoverage::unreached_states() const {
  std::vector<std::string> names;
  const auto& states = trigger_->program.states;
  for (std::uint32_t state = 0; state < states.size(); ++state) {
    if (!states_.contains(state)) names.push_back(states[state].name);
  }
  return names;
}

std::vector<TriggerCoverage::Unreached> TriggerCoverage::unreached_branches() const {
  std::vector<Unreached> found;
  for (const trigger::State& state : trigger_->program.states) {
    for (const trigger::Branch& branch : state.branches) {
      if (branches_.contains(&branch)) continue;
      found.push_back(
          {state.name, one_line(fmt::format("on {} -> {}", branch.text(), branch.actions.text))});
    }
  }
  return found;
}

std::vector<TriggerCoverage::Unreached> TriggerCoverage::unreached_timeouts() const {
  std::vector<Unreached> found;
  for (const trigger::State& state : trigger_->program.states) {
    for (const trigger::Timeout& timeout : state.timeouts) {
      if (!timeouts_.contains(&timeout))
        found.push_back({state.name, one_line(timeout.text + " -> " + timeout.actions.text)});
    }
  }
  return found;
}

}  // namespace ibscope::capture
