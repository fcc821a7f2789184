#include "update_status.hpp"

#include <ibscope/soc.h>

#include "ibscope/protocol/front_end.hpp"
#include "ibscope/update/install.hpp"
#include "update_files.hpp"

namespace ibscope::cli {
namespace {

using update::Facts;
using update::State;

constexpr std::array<std::string_view, 4> kHistoryNames{"none", "confirmed", "trial_failed",
                                                        "damaged"};

Json recovery_cause(const State& state) {
  if (state.in_recovery == 0) return {};
  return state.in_recovery == IBSCOPE_RECOVERY_BUTTON ? "button" : "no_pair";
}

Json damaged_json(const State& state, unsigned kind) {
  Json list = Json::array();
  for (const ibscope_slot& slot : state.slots[kind]) {
    if ((slot.flags & IBSCOPE_SLOT_DAMAGED) != 0) list.push_back(facts_json(slot.facts));
  }
  return list;
}

std::string last_refusal(const State& state) {
  return state.outcome == IBSCOPE_OUTCOME_OK
             ? ""
             : update::reason_for(update::refusal_from(state.outcome), state);
}

Json status_json(const std::string& name, const State& state,
                 const std::optional<trigger::Capacity>& capacity) {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  const auto facts_or_null = [](const std::optional<Facts>& facts) {
    return facts ? facts_json(*facts) : Json();
  };
  Json json{{"device", name},
            {"board", state.board},
            {"serial", fmt::format("{:08x}", state.serial)},
            {"board_ram_mib", state.board_ram_mib},
            {"recovery", state.in_recovery != 0},
            {"recovery_cause", recovery_cause(state)},
            {"program", state.program_name()},
            {"self_test_faults", text_or_null(state.self_test_faults())},
            {"key", state.has_key != 0 ? Json(to_hex(state.key)) : Json()},
            {"last_change",
             state.history < kHistoryNames.size() ? Json(kHistoryNames[state.history]) : Json()},
            {"last_refusal", text_or_null(last_refusal(state))},
            {"capacity", capacity ? capacity_json(*capacity) : Json()},
            {"protocol", capacity ? Json(protocol::front_end(capacity->protocol).name) : Json()}};
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    json[std::string(update::kKindNames[kind])] = {
        {"running", facts_or_null(state.running(kind))},
        {"active", facts_or_null(state.active(kind))},
        {"pending", facts_or_null(state.waiting(kind))},
        {"earlier", facts_or_null(state.earlier(kind))},
        {"damaged", damaged_json(state, kind)},
        {"security_counter", state.security_counters[kind]}};
  }
  return json;
}

std::string active_text(const State& state, unsigned kind) {
  const ibscope_slot* const slot = state.find(kind, IBSCOPE_SLOT_ACTIVE);
  if (slot == nullptr) return "none that has run is left";
  const std::string version = update::format_version(slot->facts.version);
  if (state.in_recovery == 0) return fmt::format("{}, interface {}", version, slot->facts.provides);
  return fmt::format("{} ran last, and is {}", version, state.active(kind) ? "whole" : "damaged");
}

std::string slots_text(const State& state, unsigned kind) {
  std::string text = active_text(state, kind);
  if (const auto facts = state.waiting(kind)) {
    text += fmt::format("; {} waits for a restart", update::format_version(facts->version));
    const auto other = state.next(kind ^ 1);
    if (!other || facts->needs > other->provides || other->needs > facts->provides)
      text += fmt::format(" and for a {} that fits", update::kKindTitles[kind ^ 1]);
  } else if (const auto earlier = state.earlier(kind)) {
    text += fmt::format("; {} is {}in the other slot", update::format_version(earlier->version),
                        state.in_recovery != 0 ? "whole " : "");
  }
  for (const ibscope_slot& slot : state.slots[kind]) {
    if ((slot.flags & (IBSCOPE_SLOT_DAMAGED | IBSCOPE_SLOT_ACTIVE)) == IBSCOPE_SLOT_DAMAGED)
      text += fmt::format("; {} is damaged in the other slot",
                          update::format_version(slot.facts.version));
  }
  return fmt::format("{}; security counter {}", text, state.security_counters[kind]);
}

}  // namespace

std::string trial_failure(const State& state) {
  if (state.history == IBSCOPE_HISTORY_DAMAGED) return "an image in the flash was damaged";
  switch (state.trial_ended_by) {
    case SOC_RESTART_CAUSE_WATCHDOG:
      return "the new images hung in their trial";
    case SOC_RESTART_CAUSE_TRIAL:
      return "no host reached the new images in their trial";
    case SOC_RESTART_CAUSE_POWER:
      return "the power went before a host had reached the new images";
    default:
      return "the new images failed their self-test";
  }
}

std::string status_text(update::Controller& controller, const State& state, bool json) {
  std::optional<trigger::Capacity> capacity;
  if (update::why_unfit(state, controller.name()).empty()) capacity = controller.capacity();
  if (json) return dump(status_json(controller.name(), state, capacity)) + "\n";

  std::string text;
  const auto line = [&text](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format("{:<14}{}\n", name, value);
  };
  line("Device", fmt::format("{}: board {}, serial {:08x}", printable(controller.name()),
                             state.board, state.serial));
  line("Program", state.program_name() + (state.in_recovery != 0 ? ", in recovery mode" : ""));
  line("Firmware", slots_text(state, IBSCOPE_IMAGE_FIRMWARE));
  line("BusEngine", slots_text(state, IBSCOPE_IMAGE_BUSENGINE));
  if (capacity) {
    line("Taps", std::string(protocol::front_end(capacity->protocol).title));
    line("Capacity", fmt::format("{} comparators, {} events, {} states", capacity->comparators,
                                 capacity->events, capacity->states));
  }
  line("Owner's key", state.has_key != 0 ? update::key_name(state.key) : "none yet");
  line("Self-test", state.self_test_faults());
  if (state.history > IBSCOPE_HISTORY_CONFIRMED)
    line("Last change", "undone: " + trial_failure(state));
  line("Last refusal", last_refusal(state));
  return text;
}

}  // namespace ibscope::cli
