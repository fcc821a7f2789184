#include "trigger_explain.hpp"

#include <utility>

#include "analysis/cards.hpp"
#include "analysis/trigger/diagnosis.hpp"
#include "analysis/trigger/findings.hpp"
#include "analysis/trigger/keys.hpp"
#include "command_line.hpp"
#include "ibscope/trace/subjects.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"

namespace ibscope::cli {
namespace {

using trigger::Program;
using trigger::Step;

// A time-out that repeats could otherwise fill a disk from a trace of a few packets.
constexpr std::uint64_t kMostTimeoutsInARow = 10;

// Runs a trigger over a trace up to its first firing, and tells what it does.
class Explainer {
 public:
  Explainer(const Program& program, std::uint64_t start_ns, const ExplainOptions& options)
      : program_(program),
        machine_(program, start_ns),
        diagnosis_(program, start_ns),
        options_(options) {}

  // False once it has fired.
  bool take(const protocol::Subject& subject) {
    const Record& record = subject.record;
    origin_ns_ = subject.first_frame_ns;
    // A trace whose trigger was a timer ends no earlier than that timer ran out.
    const std::uint64_t reached_ns = record.time_ns + (record.kind == Kind::kTimer ? 1 : 0);
    while (!fired_ && machine_.due(reached_ns)) note(machine_.expire(), nullptr);
    end_timeouts();
    missing_.lost_packets += record.gap.packets;
    if (fired_) return false;
    if (trigger::is_cut_too_short(program_, subject)) ++missing_.cut_packets;
    diagnosis_.before_event(machine_, subject);
    const std::vector<trigger::EntryState> read = entries_before(subject);
    note(machine_.take(subject), &subject, read);
    return !fired_;
  }

  // A bus that hangs has no more events, but the trace may say for how long it was watched.
  void wait_until(std::uint64_t end_ns) {
    while (!fired_ && machine_.due(end_ns)) note(machine_.expire(), nullptr);
    end_timeouts();
  }

  [[nodiscard]] bool fired() const { return fired_; }

  Explanation conclude(const trace::Metadata& metadata) {
    const std::vector<std::string> spots = trigger::blind_spots(program_, metadata, missing_);
    say_conclusion(metadata, spots);
    Explanation explanation{fired_, conclusion_json(spots), std::move(lines_)};
    if (machine_.keys_lost() != 0)
      explanation.notices.push_back(
          analysis::lost_keys_text(machine_.keys_lost(), machine_.was_disarmed()));
    return explanation;
  }

 private:
  void say_conclusion(const trace::Metadata& metadata, const std::vector<std::string>& spots) {
    std::string reasons;
    for (const std::string& spot : spots) reasons += (reasons.empty() ? "" : ", and ") + spot;
    if (fired_) {
      const std::string by = fired_key_ ? ", by " + fired_key_->text() : "";
      say(fired_frame_ != 0
              ? fmt::format("Fired on frame {}{}.", fired_frame_, by)
              : fmt::format("Fired at {} s{}, not on a packet.", seconds(fired_ns_), by));
      if (!spots.empty())
        say(fmt::format("The trace cannot tell whether it did so on the link: {}.", reasons));
    } else if (spots.empty()) {
      say_diagnosis();
    } else {
      say(fmt::format("It did not fire on this trace, which cannot tell why: {}.", reasons));
      say_recorded_outcome(metadata);
      // With missing events, the steps above may not be those that it took on the link.
      if (!trigger::has_history(program_)) say_misses(0);
    }
  }

  void say(std::string line) { lines_.push_back(std::move(line)); }
  static Json frame_or_null(std::uint64_t frame) { return frame != 0 ? Json(frame) : Json(); }

  [[nodiscard]] std::string seconds(std::uint64_t time_ns) const {
    return format_seconds(static_cast<std::int64_t>(time_ns - origin_ns_));
  }

  [[nodiscard]] std::string event_name(std::uint64_t frame, std::uint64_t time_ns) const {
    return frame != 0 ? fmt::format("frame {}", frame)
                      : fmt::format("the event at {} s", seconds(time_ns));
  }

  [[nodiscard]] std::uint32_t furthest_state() const {
    return program_.furthest_state(machine_.entries());
  }

  // What the engine itself reported, if the trace was recorded with this trigger.
  void say_recorded_outcome(const trace::Metadata& metadata) {
    const Json settings = analysis::parse_object(metadata.settings);
    const Json summary = analysis::parse_object(metadata.summary);
    if (analysis::text_in(settings, "when") != program_.text &&
        analysis::text_in(settings, "trigger") != program_.text)
      return;
    const std::string state = analysis::text_in(summary, "furthest_state");
    if (summary.contains("triggered") && summary["triggered"] == true) {
      say("It did fire when the trace was recorded.");
    } else if (!state.empty() && summary.contains("state_entries")) {
      say(fmt::format("When it was recorded, the furthest state was {}, entered {} time(s).",
                      in_quotes(state),
                      analysis::count_in(summary["state_entries"], state.c_str())));
    }
    say("To explain it, record in stream mode and without a filter.");
  }

  void say_diagnosis() {
    const std::uint32_t state = furthest_state();
    say(fmt::format("It did not fire. The furthest state was {}, entered {} time(s).",
                    in_quotes(program_.states[state].name), machine_.entries()[state]));
    say_misses(state);
    for (const trigger::Timeout& timeout : program_.states[state].timeouts) {
      say(fmt::format("  {}, and it has '{} -> {}'.", longest_wait(state, timeout),
                      one_line(timeout.text), one_line(timeout.actions.text)));
    }
  }

  [[nodiscard]] std::string longest_wait(std::uint32_t state,
                                         const trigger::Timeout& timeout) const {
    if (!timeout.timer)
      return "Its longest stay was " + format_time(diagnosis_.history(state).longest_stay_ns);
    const trigger::Variable& timer = program_.variables[*timeout.timer];
    const auto& run = diagnosis_.longest_run(*timeout.timer);
    if (!run) return fmt::format("The timer {} never ran", timer.name);
    return fmt::format(
        "The longest run of {} was {}",
        timer.is_keyed() ? program_.started_as(*timeout.timer)->named(run->key).text() : timer.name,
        format_time(run->time_ns));
  }

  void say_misses(std::uint32_t state) {
    const trigger::StateHistory& history = diagnosis_.history(state);
    if (const trigger::Branch* const branch = history.most_matched) {
      say(fmt::format("  {} matched at most {} of {} times{}.", one_line(branch->when.text),
                      history.most_matches, branch->times,
                      branch->within_ns ? " within " + format_time(*branch->within_ns) : ""));
    }
    if (const auto& late = history.least_late) {
      say(fmt::format("  {} matched {} too late, on {}.", one_line(late->branch->when.text),
                      format_time(late->late_ns), event_name(late->frame, late->time_ns)));
    } else if (const auto& miss = history.closest; miss && miss->branch != history.most_matched) {
      if (miss->wanted_kind && (history.kinds & protocol::kind_bit(*miss->wanted_kind)) == 0) {
        return say(fmt::format("  It waited for {}, and no event of the kind {} came.",
                               one_line(miss->branch->when.text), name(*miss->wanted_kind)));
      }
      say_miss(*miss);
    }
  }

  void end_timeouts() {
    const std::uint64_t timeouts = std::exchange(timeouts_in_a_row_, 0);
    if (timeouts <= kMostTimeoutsInARow) return;
    const std::uint64_t omitted = timeouts - kMostTimeoutsInARow;
    options_.take_json ? options_.take_json({{"omitted_timeouts", omitted}})
                       : options_.take_text(fmt::format("... and {} more time-outs", omitted));
  }

  void say_miss(const trigger::NearMiss& miss) {
    say(fmt::format("  Closest to {} was {}:", one_line(miss.branch->when.text),
                    event_name(miss.frame, miss.time_ns)));
    if (miss.failing == 0)
      return say("    it matched, but a restart or an earlier branch took it.");
    say(fmt::format("    {} failed: {}{}.", one_line(miss.comparison), miss.found,
                    miss.failing > 1 ? fmt::format("; {} more failed too", miss.failing - 1) : ""));
  }

  [[nodiscard]] Json conclusion_json(const std::vector<std::string>& spots) const {
    Json json{{"triggered", fired_}, {"cannot_tell", spots}, {"keys_lost", machine_.keys_lost()}};
    json.update(fired_ ? Json{{"trigger_time_ns", fired_ns_},
                              {"trigger_packet", frame_or_null(fired_frame_)},
                              {"trigger_key", analysis::key_json(fired_key_)}}
                       : diagnosis_json());
    return json;
  }

  [[nodiscard]] Json diagnosis_json() const {
    const std::uint32_t state = furthest_state();
    const trigger::StateHistory& history = diagnosis_.history(state);
    Json closest;
    if (const auto& miss = history.closest) {
      closest = {{"frame", frame_or_null(miss->frame)}, {"time_ns", miss->time_ns},
                 {"branch", miss->branch->when.text},   {"failing", miss->failing},
                 {"comparison", miss->comparison},      {"found", miss->found}};
    }
    Json late;
    if (const auto& match = history.least_late) {
      late = {{"frame", frame_or_null(match->frame)},
              {"time_ns", match->time_ns},
              {"branch", match->branch->when.text},
              {"late_ns", match->late_ns}};
    }
    Json entries;
    for (std::size_t i = 0; i < program_.states.size(); ++i)
      entries[program_.states[i].name] = machine_.entries()[i];
    return {{"furthest_state", program_.states[state].name},
            {"state_entries", entries},
            {"entries", machine_.entries()[state]},
            {"longest_stay_ns", history.longest_stay_ns},
            {"most_matches", history.most_matches},
            {"closest", closest},
            {"late", late}};
  }

  // The step may change what its condition has read, so that is noted first.
  [[nodiscard]] std::vector<trigger::EntryState> entries_before(
      const protocol::Subject& subject) const {
    if (program_.variables.empty()) return {};
    for (const trigger::Branch& branch : program_.states[machine_.state()].branches) {
      if (branch.when.judge(subject, machine_.memory()) == trigger::Truth::kYes)
        return trigger::entries_read(program_, branch, subject, machine_.memory());
    }
    return {};
  }

  static Json entries_json(const std::vector<trigger::EntryState>& entries) {
    Json list = Json::array();
    for (const auto& [key, value, state] : entries) {
      Json& one = list.emplace_back(analysis::key_json(key));
      one["state"] = value ? "exists" : state;
      if (!value) continue;
      one["value"] = *value <= UINT64_MAX ? Json(static_cast<std::uint64_t>(*value))
                                          : Json(fmt::format("{:#x}", *value));
    }
    return list;
  }

  static std::string entries_text(const std::vector<trigger::EntryState>& entries) {
    std::string text;
    for (const trigger::EntryState& one : entries)
      text += (text.empty() ? " (" : "; ") + one.text();
    return text.empty() ? text : text + ")";
  }

  void note(const Step& step, const protocol::Subject* subject,
            std::vector<trigger::EntryState> read = {}) {
    diagnosis_.after_step(machine_, step);
    if (step.branch == nullptr && step.timeout == nullptr && step.restart_rule == nullptr &&
        !step.trigger)
      return;
    if (step.trigger) end_timeouts();
    if (step.timeout != nullptr && ++timeouts_in_a_row_ > kMostTimeoutsInARow) return;
    const std::uint64_t frame = subject != nullptr ? subject->frame : 0;
    std::string cause = "button";
    std::string result = "trigger";
    if (step.restart_rule != nullptr) {
      cause = "restart on " + step.restart_rule->text;
      result = "restart";
      read.clear();
    } else if (step.timeout != nullptr) {
      cause = step.timeout->text;
      result = step.timeout->actions.text;
    } else if (step.branch != nullptr) {
      cause = "on " + step.branch->when.text;
      result = step.matches == step.branch->times
                   ? step.branch->actions.text
                   : fmt::format("{} of {}", step.matches, step.branch->times);
    }
    const std::string& from = program_.states[step.from].name;
    const auto changed = trigger::entries_changed(program_, step, subject, machine_.memory());
    if (options_.take_json) {
      options_.take_json({{"frame", frame_or_null(frame)},
                          {"time_ns", step.time_ns},
                          {"state", from},
                          {"cause", cause},
                          {"result", result},
                          {"read", entries_json(read)},
                          {"changed", entries_json(changed)},
                          {"next_state", program_.states[machine_.state()].name}});
    } else {
      const std::string event =
          frame != 0 ? fmt::format("frame {}", frame)
                     : std::string(name(subject != nullptr ? subject->record.kind : Kind::kTimer));
      options_.take_text(fmt::format("{:<12} {:>15}  {}: {}{} -> {}{}", event,
                                     seconds(step.time_ns), from, one_line(cause),
                                     entries_text(read), one_line(result), entries_text(changed)));
    }
    fired_ = step.trigger;
    fired_frame_ = frame;
    fired_ns_ = step.time_ns;
    if (fired_ && step.entry != nullptr) fired_key_ = step.entry->named(step.key);
  }

  const Program& program_;
  trigger::Machine machine_;
  trigger::Diagnosis diagnosis_;
  const ExplainOptions& options_;
  std::vector<std::string> lines_;
  std::uint64_t origin_ns_ = 0;
  trigger::Missing missing_;
  std::uint64_t timeouts_in_a_row_ = 0;
  bool fired_ = false;
  std::uint64_t fired_frame_ = 0;
  std::uint64_t fired_ns_ = 0;
  std::optional<trigger::NamedKey> fired_key_;
};

}  // namespace

Explanation explain_trigger(const Program& program, trace::Reader& reader,
                            const ExplainOptions& options) {
  std::optional<Explainer> explainer;
  std::uint64_t unwrapped_frame = 0;
  trace::for_each_subject(reader, [&](const protocol::Subject& subject) {
    if (subject.record.is_unwrapped && unwrapped_frame == 0) unwrapped_frame = subject.frame;
    if (!explainer) explainer.emplace(program, subject.record.time_ns, options);
    return explainer->take(subject) && options.goes_on();
  });
  if (!explainer) explainer.emplace(program, 0, options);
  trace::Metadata metadata = analysis::chosen_metadata(reader);
  if (const Json summary = analysis::parse_object(metadata.summary);
      analysis::count_in(summary, "left_out_bytes") == 0)
    explainer->wait_until(analysis::count_in(summary, "end_time_ns"));
  // A trace tells only at its end how much was overwritten.
  const std::string mode = analysis::text_in(analysis::parse_object(metadata.settings), "mode");
  if (const auto whole = explainer->fired() && (mode == "event" || mode == "manual")
                             ? options.survey()
                             : std::nullopt)
    metadata = analysis::metadata_of_card(*whole, reader.card().value_or(0));
  Explanation explanation = explainer->conclude(metadata);
  if (unwrapped_frame != 0) {
    explanation.notices.push_back(
        fmt::format("frame {} is in a tunnel or behind over two VLAN tags. The steps here look "
                    "inside such frames, and an analyzer does not",
                    unwrapped_frame));
  }
  return explanation;
}

}  // namespace ibscope::cli
