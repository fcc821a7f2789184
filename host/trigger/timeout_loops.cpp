#include "timeout_loops.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formula.hpp"
#include "ibscope/text.hpp"
#include "placement.hpp"

namespace ibscope::trigger {
namespace {

constexpr std::uint64_t kShortestLoopNs = 100;

std::optional<std::uint32_t> after_timeout(const Program& program, std::uint32_t state,
                                           const Timeout& timeout) {
  // Each of a keyed timer's time-outs uses up an entry, and only a packet makes a new one.
  if (timeout.timer && program.variables[*timeout.timer].is_keyed()) return std::nullopt;
  const Actions& actions = timeout.actions;
  if (const auto next = actions.enters()) return next;
  if (actions.trigger && program.trigger_restarts) return 0;
  const bool starts_timer = std::ranges::any_of(actions.changes, [&program](const Change& change) {
    return program.variables[change.variable].type == Variable::Type::kTimer && change.stores();
  });
  return starts_timer ? std::optional(state) : std::nullopt;
}

bool loops_too_fast(const Program& program, std::uint32_t first) {
  std::vector<std::uint32_t> reached{first};
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const Timeout& timeout : program.states[reached[i]].timeouts) {
      const auto next = after_timeout(program, reached[i], timeout);
      if (timeout.time_ns >= kShortestLoopNs || !next) continue;
      if (*next == first) return true;
      intern(reached, *next);
    }
  }
  return false;
}

}  // namespace

void refuse_fast_loops(const Program& program) {
  for (std::uint32_t i = 0; i < program.states.size(); ++i) {
    if (!loops_too_fast(program, i)) continue;
    throw PlacedError(
        program.states[i].place,
        fmt::format(
            "state {} comes back to itself by time-outs alone; one of them must be {} ns or more",
            in_quotes(program.states[i].name), kShortestLoopNs));
  }
}

}  // namespace ibscope::trigger
