#include "update/status.hpp"

#include "analysis/table.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/update/install.hpp"
#include "updates/release.hpp"

namespace ibscope::cli {
namespace {

using update::Facts;
using update::State;
using updates::facts_json;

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

std::string status_text(const AnalyzerStatus& status) {
  const auto& [name, state, capacity] = status;
  std::string text;
  const auto line = [&text](std::string_view title, const std::string& value) {
    if (!value.empty()) text += fmt::format("{:<14}{}\n", title, value);
  };
  line("Device",
       fmt::format("{}: board {}, serial {}", printable(name), state.board, serial_text(state)));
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
    line("Last change", "undone: " + state.trial_failure());
  line("Last refusal", last_refusal(state));
  return text;
}

std::vector<std::string> status_row(const AnalyzerStatus& status, bool is_fit) {
  const auto& [name, state, capacity] = status;
  const auto version = [&status](unsigned kind) {
    const auto facts = status.state.running(kind);
    return facts ? update::format_version(facts->version) : "-";
  };
  return {printable(name),
          serial_text(state),
          version(IBSCOPE_IMAGE_FIRMWARE),
          version(IBSCOPE_IMAGE_BUSENGINE),
          capacity ? std::string(protocol::front_end(capacity->protocol).title) : "-",
          state.has_key != 0 ? update::key_name(state.key) : "none yet",
          state.in_recovery != 0                      ? "in recovery mode"
          : !is_fit                                   ? "cannot capture"
          : state.has_waiting()                       ? "images wait for a restart"
          : state.history > IBSCOPE_HISTORY_CONFIRMED ? "ready; its last update was undone"
                                                      : "ready"};
}

}  // namespace

std::string serial_text(const State& state) { return fmt::format("{:08x}", state.serial); }

AnalyzerStatus AnalyzerStatus::of(update::Controller& controller) {
  AnalyzerStatus status{controller.name(), controller.state()};
  if (update::why_unfit(status.state, status.name).empty()) status.capacity = controller.capacity();
  return status;
}

Json status_json(const AnalyzerStatus& status) {
  const auto& [name, state, capacity] = status;
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  const auto facts_or_null = [](const std::optional<Facts>& facts) {
    return facts ? facts_json(*facts) : Json();
  };
  Json json{{"device", name},
            {"board", state.board},
            {"serial", serial_text(state)},
            {"board_ram_mib", state.board_ram_mib},
            {"recovery", state.in_recovery != 0},
            {"recovery_cause", recovery_cause(state)},
            {"program", state.program_name()},
            {"self_test_faults", text_or_null(state.self_test_faults())},
            {"key", state.has_key != 0 ? Json(to_hex(state.key)) : Json()},
            {"last_change",
             state.history < kHistoryNames.size() ? Json(kHistoryNames[state.history]) : Json()},
            {"why_undone",
             state.history > IBSCOPE_HISTORY_CONFIRMED ? Json(state.trial_failure()) : Json()},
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

int print_status(UpdateTarget& target, bool json) {
  const AnalyzerStatus status = AnalyzerStatus::of(target.controller());
  fmt::print("{}", json ? dump(status_json(status)) + "\n" : status_text(status));
  const std::string why = update::why_unfit(status.state, status.name, target.flags());
  if (!why.empty()) report(why);
  return why.empty() ? kDone : kAnswerIsNo;
}

int print_fleet_status(std::vector<UpdateTarget>& targets, bool json) {
  analysis::Table table(
      {"Analyzer", "Serial", "Firmware", "BusEngine", "Taps", "Owner's key", "State"});
  Json list = Json::array();
  int worst = kDone;
  const auto add_without_status = [&](const UpdateTarget& target, const char* state,
                                      const Json& error) {
    table.add({printable(target.name()), "-", "-", "-", "-", "-", state});
    list.push_back({{"device", target.name()}, {"error", error}});
  };
  for (UpdateTarget& target : targets) {
    try {
      if (!target.has_controller()) {
        add_without_status(target, "has no controller", {});
        continue;
      }
      const AnalyzerStatus status = AnalyzerStatus::of(target.controller());
      const std::string why = update::why_unfit(status.state, status.name, target.flags());
      table.add(status_row(status, why.empty()));
      list.push_back(status_json(status));
      list.back()["error"] = why.empty() ? Json() : Json(why);
      if (why.empty()) continue;
      report(why);
      worst = std::max<int>(worst, kAnswerIsNo);
    } catch (const IoError& error) {
      report(error.what());
      add_without_status(target, "not reached", error.what());
      worst = kIoFailure;
    }
  }
  fmt::print("{}", json ? dump({{"analyzers", list}}) + "\n" : table.text());
  return worst;
}

}  // namespace ibscope::cli
