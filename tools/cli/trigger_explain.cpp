#include <cstdio>
#include <utility>

#include "analysis/trigger/diagnosis.hpp"
#include "command_line.hpp"
#include "ibscope/trace/subjects.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"
#include "trigger_check.hpp"

namespace ibscope::cli {
namespace {

using trigger::Program;
using trigger::Step;

// A time-out that repeats could otherwise fill a disk from a trace of a few packets.
constexpr std::uint64_t kMostTimeoutsInARow = 10;

// Runs a trigger over a trace up to its first firing, and prints what it does.
class Explainer {
 public:
  Explainer(const Program& program, std::uint64_t start_ns, bool json)
      : program_(program),
        machine_(program, start_ns),
        diagnosis_(program, start_ns),
        json_(json) {}

  // False once it has fired.
  bool take(const protocol::Subject& subject) {
    const Record& record = subject.record;
    origin_ns_ = subject.first_frame_ns;
    // A trace whose trigger was a timer ends no earlier than that timer ran out.
    const std::uint64_t reached_ns = record.time_ns + (record.kind == Kind::kTimer ? 1 : 0);
    while (!fired_ && machine_.due(reached_ns)) note(machine_.expire(), nullptr);
    end_timeouts();
    lost_ += record.gap.packets;
    if (fired_) return false;
    diagnosis_.before_event(machine_, subject);
    note(machine_.take(subject), &subject);
    return !fired_;
  }

  [[nodiscard]] bool fired() const { return fired_; }

  void conclude() const {
    if (lost_ != 0)
      report(fmt::format("the trace has gaps: {} packets are missing from it", lost_));
    if (json_) return print(dump(conclusion_json()));
    if (fired_) {
      return print(fired_frame_ != 0
                       ? fmt::format("Fired on frame {}.", fired_frame_)
                       : fmt::format("Fired at {} s, not on a packet.", seconds(fired_ns_)));
    }
    const std::uint32_t state = diagnosis_.furthest_state();
    const trigger::StateHistory& history = diagnosis_.history(state);
    print(fmt::format("It did not fire. The furthest state was {}, entered {} time(s).",
                      in_quotes(program_.states[state].name), history.entries));
    if (history.most_matched != nullptr) {
      print(fmt::format("  {} matched at most {} of {} times.",
                        one_line(history.most_matched->when.text), history.most_matches,
                        history.most_matched->times));
    }
    if (const auto& late = history.least_late) {
      print(fmt::format("  {} matched {} too late, on {}.", one_line(late->branch->when.text),
                        format_time(late->late_ns), event_name(late->frame, late->time_ns)));
    } else if (const auto& miss = history.closest) {
      print_miss(*miss);
    }
    for (const trigger::Timeout& timeout : program_.states[state].timeouts) {
      print(fmt::format("  Its longest stay was {}, and it has '{} -> {}'.",
                        format_time(history.longest_stay_ns), one_line(timeout.text),
                        one_line(timeout.actions.text)));
    }
  }

 private:
  static void print(const std::string& line) { std::puts(line.c_str()); }
  static Json frame_or_null(std::uint64_t frame) { return frame != 0 ? Json(frame) : Json(); }

  [[nodiscard]] std::string seconds(std::uint64_t time_ns) const {
    return format_seconds(static_cast<std::int64_t>(time_ns - origin_ns_));
  }

  [[nodiscard]] std::string event_name(std::uint64_t frame, std::uint64_t time_ns) const {
    return frame != 0 ? fmt::format("frame {}", frame)
                      : fmt::format("the event at {} s", seconds(time_ns));
  }

  void end_timeouts() {
    const std::uint64_t timeouts = std::exchange(timeouts_in_a_row_, 0);
    if (timeouts <= kMostTimeoutsInARow) return;
    const std::uint64_t omitted = timeouts - kMostTimeoutsInARow;
    print(json_ ? dump(Json{{"omitted_timeouts", omitted}})
                : fmt::format("... and {} more time-outs", omitted));
  }

  void print_miss(const trigger::NearMiss& miss) const {
    print(fmt::format("  Closest to {} was {}:", one_line(miss.branch->when.text),
                      event_name(miss.frame, miss.time_ns)));
    if (miss.failing == 0)
      return print("    it matched, but a restart or an earlier branch took it.");
    print(
        fmt::format("    {} failed: {}{}.", one_line(miss.comparison), miss.found,
                    miss.failing > 1 ? fmt::format("; {} more failed too", miss.failing - 1) : ""));
  }

  [[nodiscard]] Json conclusion_json() const {
    if (fired_)
      return {{"triggered", true},
              {"trigger_time_ns", fired_ns_},
              {"trigger_packet", frame_or_null(fired_frame_)}};
    const std::uint32_t state = diagnosis_.furthest_state();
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
    return {{"triggered", false},
            {"furthest_state", program_.states[state].name},
            {"entries", history.entries},
            {"longest_stay_ns", history.longest_stay_ns},
            {"most_matches", history.most_matches},
            {"closest", closest},
            {"late", late}};
  }

  void note(const Step& step, const protocol::Subject* subject) {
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
    if (json_) {
      print(dump(Json{{"frame", frame_or_null(frame)},
                      {"time_ns", step.time_ns},
                      {"state", from},
                      {"cause", cause},
                      {"result", result},
                      {"next_state", program_.states[machine_.state()].name}}));
    } else {
      const std::string event =
          frame != 0 ? fmt::format("frame {}", frame)
                     : std::string(name(subject != nullptr ? subject->record.kind : Kind::kTimer));
      print(fmt::format("{:<12} {:>15}  {}: {} -> {}", event, seconds(step.time_ns), from,
                        one_line(cause), one_line(result)));
    }
    fired_ = step.trigger;
    fired_frame_ = frame;
    fired_ns_ = step.time_ns;
  }

  const Program& program_;
  trigger::Machine machine_;
  trigger::Diagnosis diagnosis_;
  bool json_;
  std::uint64_t origin_ns_ = 0;
  std::uint64_t lost_ = 0;
  std::uint64_t timeouts_in_a_row_ = 0;
  bool fired_ = false;
  std::uint64_t fired_frame_ = 0;
  std::uint64_t fired_ns_ = 0;
};

}  // namespace

int explain_trigger(const Program& program, const std::string& trace_path, bool json) {
  trace::Reader reader(trace_path);
  std::optional<Explainer> explainer;
  trace::for_each_subject(reader, [&](const protocol::Subject& subject) {
    if (!explainer) explainer.emplace(program, subject.record.time_ns, json);
    return explainer->take(subject) && std::ferror(stdout) == 0;
  });
  if (!explainer) explainer.emplace(program, 0, json);
  explainer->conclude();
  return explainer->fired() ? kDone : kAnswerIsNo;
}

}  // namespace ibscope::cli
