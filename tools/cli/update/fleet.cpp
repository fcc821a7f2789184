#include "update/fleet.hpp"

#include "analysis/table.hpp"
#include "update/status.hpp"

namespace ibscope::cli {
namespace {

enum class Fate : std::uint8_t {
  kNotTried,
  kNoController,
  kUnchanged,
  kWouldChange,
  kWaits,
  kDone,
  kFailed
};
constexpr std::array<std::string_view, 7> kFateNames{
    "not_tried",         "no_controller", "unchanged", "would_change",
    "waits_for_restart", "done",          "failed"};

// One analyzer's line of the table.
struct FleetRow {
  UpdateTarget* target;
  std::optional<update::State> before;  // Nothing where it did not answer
  std::optional<update::State> now;
  Fate fate = Fate::kNotTried;
  int status = kDone;
  std::string problem;
};

// Runs the work. A failure goes into the row, and then there is no result.
std::optional<ChangeResult> attempt(FleetRow& row, const std::function<ChangeResult()>& work) {
  try {
    ChangeResult result = work();
    if (result.problem.empty()) return result;
    row.status = kAnswerIsNo;
    row.problem = result.problem;
  } catch (const InputError& error) {
    row.status = kBadInput;
    row.problem = error.what();
  } catch (const IoError& error) {
    row.status = kIoFailure;
    row.problem = error.what();
  }
  const std::string name = printable(row.target->name());
  if (row.problem.find(name) == std::string::npos) row.problem = name + ": " + row.problem;
  row.fate = Fate::kFailed;
  report(row.problem);
  return std::nullopt;
}

// The table shows only what the analyzer itself has said since its change.
std::optional<update::State> state_now(UpdateTarget& target) {
  for (int tries = 0; tries < 2; ++tries) {
    try {
      return target.controller().state();
    } catch (const IoError&) {
      target.close();
    }
  }
  return std::nullopt;
}

void ask_first(FleetRow& row, Change change, const ChangeOptions& dry_run) {
  attempt(row, [&] {
    if (!row.target->has_controller()) {
      row.fate = Fate::kNoController;
      return ChangeResult{};
    }
    row.before = row.now = row.target->controller().state();
    return change(*row.target, dry_run);
  });
}

void carry_out(FleetRow& row, Change change, const ChangeOptions& options) {
  const auto result = attempt(row, [&] { return change(*row.target, options); });
  row.now = state_now(*row.target);
  if (!result) return;
  row.fate = !result->has_changed                                      ? Fate::kUnchanged
             : options.dry_run                                         ? Fate::kWouldChange
             : options.no_restart && row.now && row.now->has_waiting() ? Fate::kWaits
                                                                       : Fate::kDone;
}

Json versions_json(const std::optional<update::State>& state) {
  if (!state) return {};
  Json json{{"recovery", state->in_recovery != 0},
            {"key", state->has_key != 0 ? Json(to_hex(state->key)) : Json()}};
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    const auto facts = state->running(kind);
    json[std::string(update::kKindNames[kind])] =
        facts ? Json(update::format_version(facts->version)) : Json();
  }
  return json;
}

Json fleet_json(const std::vector<FleetRow>& rows) {
  Json list = Json::array();
  for (const FleetRow& row : rows) {
    list.push_back({{"device", row.target->name()},
                    {"serial", row.before ? Json(serial_text(*row.before)) : Json()},
                    {"before", versions_json(row.before)},
                    {"now", versions_json(row.now)},
                    {"result", kFateNames[static_cast<std::size_t>(row.fate)]},
                    {"error", row.problem.empty() ? Json() : Json(row.problem)}});
  }
  return {{"analyzers", list}};
}

std::string fleet_table(const std::vector<FleetRow>& rows) {
  analysis::Table table({"Analyzer", "Serial", "Before", "Now", "Result"});
  for (const FleetRow& row : rows) {
    const bool has_new_key =
        row.before && row.now && !std::ranges::equal(row.before->key, row.now->key);
    const auto runs = [&](const std::optional<update::State>& state) -> std::string {
      if (!state) return row.fate == Fate::kNoController ? "-" : "unknown";
      if (!has_new_key) return state->title();
      return state->has_key != 0 ? "key " + update::key_name(state->key) : "no key";
    };
    std::string fate(kFateNames[static_cast<std::size_t>(row.fate)]);
    std::ranges::replace(fate, '_', ' ');
    table.add({printable(row.target->name()), row.before ? serial_text(*row.before) : "-",
               runs(row.before), runs(row.now), fate});
  }
  return table.text();
}

}  // namespace

int change_fleet(std::vector<UpdateTarget>& targets, Change change, ChangeOptions options,
                 const FleetOptions& fleet) {
  std::vector<FleetRow> rows;
  rows.reserve(targets.size());
  for (UpdateTarget& target : targets) rows.push_back({&target});
  const auto worst_status = [&rows] {
    return std::ranges::max(rows, {}, &FleetRow::status).status;
  };
  const auto tell = [&rows](const FleetRow& row, const std::string& line) {
    fmt::print(stderr, "[{}/{}] {}\n", &row - rows.data() + 1, rows.size(), line);
  };

  ChangeOptions dry_run = options;
  dry_run.dry_run = true;
  for (FleetRow& row : rows) {
    tell(row, "Checking " + printable(row.target->name()));
    ask_first(row, change, dry_run);
  }
  for (FleetRow& row : rows) {
    if (row.fate != Fate::kNotTried) continue;
    if (worst_status() != kDone && !fleet.keep_going && !options.dry_run) {
      report("the other analyzers are left as they are; --keep-going changes them too");
      break;
    }
    options.say = options.warn = [&](const std::string& line) { tell(row, line); };
    carry_out(row, change, options);
  }
  fmt::print("{}", fleet.json ? dump(fleet_json(rows)) + "\n" : fleet_table(rows));
  return worst_status();
}

}  // namespace ibscope::cli
