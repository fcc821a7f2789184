#include "analysis/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "analysis/packet_text.hpp"
#include "analysis/scripts/script.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::array<const char*, kLevelNames.size()> kHandlers{
    "on_packet", "on_transport", "on_mad", "on_sa", "on_srp", "on_scsi"};
constexpr const char* kEventHandler = "on_event";
constexpr const char* kEndHandler = "on_end";

// For each rule, what it needs.
constexpr std::array<std::string_view, kRuleNames.size()> kNothingToCheck{
    "no packet has a CRC",
    "no packet shows its symbols",
    "no packet shows its length",
    "no packet follows another of its QP",
    "no packet follows another of its QP",
    "no packet's credit is known",
    "no request asks for an answer",
    "no request has a tag",
    "no frame pauses a sender",
    "no packet has a congestion mark"};

// What could check nothing has not passed.
void skip_if_idle(Check& check, std::string_view why) {
  if (check.result != Check::Result::kPass || check.checked != 0) return;
  check.result = Check::Result::kSkipped;
  check.why = why;
}

class ScriptCheck {
 public:
  ScriptCheck(const ScriptText& text, bool trusted)
      : script_(text, trusted, [this](std::string message, std::vector<std::uint64_t> frames) {
          check.fail({std::move(frames), std::move(message)});
        }) {
    check.name = text.name;
    for (std::size_t level = 0; level < kHandlers.size(); ++level)
      levels |= Levels{script_.defines(kHandlers[level])} << level;
    wants_events = script_.defines(kEventHandler);
    wants_end = script_.defines(kEndHandler);
    if (levels == 0 && !wants_events) {
      throw ScriptError(
          fmt::format("{}: it would check nothing: it needs one of the functions {} and {}",
                      script_.name(), fmt::join(kHandlers, ", "), kEventHandler));
    }
  }

  void call(const char* handler, const Script::Argument& argument, std::uint64_t frame) {
    if (check.result == Check::Result::kError) return;
    try {
      check.checked += handler != kEndHandler;
      script_.call(handler, argument);
    } catch (const ScriptError& error) {
      check.result = Check::Result::kError;
      check.why = frame == 0 ? error.what() : fmt::format("{} (at frame {})", error.what(), frame);
    }
  }

  Check check;
  Levels levels = 0;
  bool wants_events = false;
  bool wants_end = false;

 private:
  Script script_;
};

class Verifier final : public Listener {
 public:
  explicit Verifier(const Assignments& assignments) : assignments_(assignments) {}

  void entry(const protocol::Subject& subject, const trace::Entry& /*entry*/) override {
    const bool is_packet = subject.record.is_packet();
    for (ScriptCheck& script : scripts) {
      if (is_packet
              ? (script.levels & level_bit(Level::kPacket)) == 0 || subject.record.is_foreign()
              : !script.wants_events)
        continue;
      const PacketFields packet(subject, assignments_);
      script.call(is_packet ? kHandlers[0] : kEventHandler, {&packet.subject}, subject.frame);
    }
  }

  void row(const Row& row) override {
    for (ScriptCheck& script : scripts) {
      if ((script.levels & level_bit(row.level)) != 0)
        script.call(kHandlers[static_cast<std::size_t>(row.level)], {.row = &row},
                    row.first.frame());
    }
  }

  void finding(const Finding& finding) override {
    rules[static_cast<std::size_t>(finding.rule)].fail(
        {finding.frame == 0 ? std::vector<std::uint64_t>() : std::vector{finding.frame},
         finding.message});
  }

  std::array<Check, kRuleNames.size()> rules;
  std::deque<ScriptCheck> scripts;

 private:
  const Assignments& assignments_;
};

}  // namespace

void Check::fail(Failure failure) {
  result = Result::kFail;
  if (failure_count++ < kMostListed) failures.push_back(std::move(failure));
}

bool Verdict::passed() const {
  return outcome.damage.empty() && std::ranges::none_of(checks, [](const Check& check) {
           return check.result == Check::Result::kFail || check.result == Check::Result::kError;
         });
}

Json Verdict::json() const {
  Json list = Json::array();
  for (const Check& check : checks) {
    Json failures = Json::array();
    for (const Check::Failure& failure : check.failures)
      failures.push_back({{"frames", failure.frames}, {"message", failure.message}});
    list.push_back({{"name", check.name},
                    {"result", name_in(Check::kResultNames, check.result)},
                    {"checked", check.checked},
                    {"failure_count", check.failure_count},
                    {"failures", failures},
                    {"why", check.why.empty() ? Json() : Json(check.why)}});
  }
  return {{"passed", passed()}, {"checks", list}, {"notices", outcome.notices}};
}

std::string why_blind(Rule rule, const Outcome& outcome) {
  const auto& [data_packets, link_packets, order] = outcome.omissions;
  const std::string& by_decoder = outcome.blind[static_cast<std::size_t>(rule)];
  const auto first_of = [](std::initializer_list<std::string> reasons) {
    const auto* const found = std::ranges::find_if_not(reasons, &std::string::empty);
    return found != reasons.end() ? *found : "";
  };
  switch (rule) {
    case Rule::kCreditOverrun:
    case Rule::kPauseIgnored:
      return first_of({data_packets, link_packets, order, by_decoder});
    case Rule::kUnanswered:
    case Rule::kCnpMissing:
      return first_of({data_packets, order, by_decoder});
    case Rule::kPsnOrder:
      return first_of({data_packets, by_decoder});
    default:
      return by_decoder;
  }
}

Verdict verify(trace::Reader& reader, Options options, const Verification& verification) {
  Verifier verifier(options.assignments);
  for (const ScriptText& text : verification.scripts)
    options.levels |= verifier.scripts.emplace_back(text, verification.trusted).levels;
  options.describe = options.levels > level_bit(Level::kPacket);
  if (!verification.rules.empty()) options.levels |= level_bit(Level::kScsi);
  options.congestion.pairs_marks = std::ranges::count(verification.rules, Rule::kCnpMissing) != 0;
  Verdict verdict{{}, analyse(reader, options, verifier)};
  require_understood_frames(verdict.outcome, reader);

  for (const Rule rule : verification.rules) {
    const auto index = static_cast<std::size_t>(rule);
    Check& check = verdict.checks.emplace_back(verifier.rules[index]);
    check.checked = verdict.outcome.checked[index];
    if (std::string why = why_blind(rule, verdict.outcome); !why.empty())
      check = {.result = Check::Result::kSkipped, .why = std::move(why)};
    const std::string& why = verdict.outcome.unchecked[index];
    skip_if_idle(check, why.empty() ? kNothingToCheck[index] : why);
    check.name = name_in(kRuleNames, rule);
  }
  for (ScriptCheck& script : verifier.scripts) {
    if (script.wants_end) script.call(kEndHandler, {}, 0);
    skip_if_idle(script.check, "the trace has nothing for its functions");
    verdict.checks.push_back(script.check);
  }
  for (Check& check : verdict.checks)
    std::ranges::stable_sort(check.failures, {}, &Check::Failure::frames);
  return verdict;
}

}  // namespace ibscope::analysis
