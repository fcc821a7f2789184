#include "analysis/probe/exchanges.hpp"

#include <fmt/core.h>

#include <utility>

#include "analysis/packet_text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::probe {
namespace {

using analysis::Row;
using analysis::Rule;
using protocol::Subject;

constexpr std::size_t kMostOpenRequests = 100'000;
// A row shows the fields of so many frames of its answer, which is AXI's longest burst.
constexpr std::size_t kMostAnswersInARow = 256;
constexpr std::size_t kMostSavedAnswers = 500'000;
constexpr std::string_view kBadValue = "failed: ";

// The first failure stays, and outweighs a doubt.
void judge_frame(Row& row, const Subject& frame) {
  row.frames.add(frame.frame);
  if (frame.layout.has(protocol::Header::kPayload))
    row.bytes = row.bytes.value_or(0) + frame.layout.payload_bytes();
  if (reports_bad_value(row)) return;
  if (const auto bad = bad_value_in(frame)) {
    row.status = std::string(kBadValue) + *bad;
  } else if (frame.record.errors != 0 && row.status == Row::kOk) {
    row.status = fmt::format("frame {} has an error", frame.frame);
  }
}

}  // namespace

std::optional<std::string> bad_value_in(const Subject& frame) {
  const Description* const description = Description::in(frame.record.description);
  const auto channel =
      description != nullptr ? description->channel_of(frame.record) : std::nullopt;
  if (!channel) return std::nullopt;
  const std::vector<Field>& fields = description->layout.channels[*channel].fields;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].bad_values.empty()) continue;
    const protocol::Field& field = description->field(*channel, i);
    const auto value = value_of(field, frame);
    if (value && std::ranges::count(fields[i].bad_values, *value) != 0)
      return fmt::format("{} {}", field.name, analysis::value_text(field, frame).value_or(""));
  }
  return std::nullopt;
}

bool reports_bad_value(const Row& row) { return row.status.starts_with(kBadValue); }

Exchanges::Exchanges(analysis::Context& context, const Description& description)
    : context_(context), description_(description), roles_(description.layout.channels.size()) {
  const Layout& layout = description.layout;
  const auto field = [&](std::size_t channel, const std::string& name) {
    const auto number = layout.channels[channel].find(name);
    return number ? &description.field(channel, *number) : nullptr;
  };
  for (std::size_t own = 0; own < roles_.size(); ++own) {
    const std::optional<Answers>& answers = layout.channels[own].answers;
    const auto asking = answers ? layout.find(answers->channel) : std::nullopt;
    if (!answers || !asking) continue;
    roles_[own] = {asking, {}, field(own, answers->until)};
    roles_[*asking] = {asking};
    for (const auto& [mine, theirs] : answers->key) {
      roles_[own].key.push_back(field(own, mine));
      roles_[*asking].key.push_back(field(*asking, theirs));
    }
  }
}

std::optional<Exchanges::Key> Exchanges::key_of(const Subject& frame, const Role& role) const {
  Key key{role.asking_channel.value_or(0)};
  for (const protocol::Field* const field : role.key) {
    const auto value = value_of(*field, frame);
    if (!value) return std::nullopt;
    key.push_back(static_cast<std::uint64_t>(*value));
  }
  return key;
}

Row Exchanges::row_of(const Subject& frame) {
  Row row;
  row.first = analysis::SavedPacket(frame);
  row.operation = analysis::packet_name(frame);
  if (context_.options.describe) row.detail = analysis::described_text(frame).erase(0, 2);
  judge_frame(row, frame);
  context_.open(analysis::Level::kTransport, row);
  return row;
}

void Exchanges::add(const Subject& frame, std::size_t channel) {
  settle_gap();
  const Role& role = roles_[channel];
  if (!role.asking_channel) return;
  const auto key = key_of(frame, role);
  if (key)
    return role.asking_channel == channel ? add_request(frame, *key)
                                          : add_answer(frame, channel, *key);
  has_lost_requests_ = true;
  Row row = row_of(frame);
  row.leave_incomplete("its key is not known");
  context_.close(std::move(row));
}

void Exchanges::add_request(const Subject& frame, const Key& key) {
  if (open_.size() == kMostOpenRequests) {
    has_lost_requests_ = true;
    abandon_oldest("too many are open");
  }
  std::deque<Place>& with_key = by_key_[key];
  has_queued_ |= !with_key.empty();
  with_key.push_back(open_.insert(open_.end(), {row_of(frame), key}));
}

void Exchanges::add_answer(const Subject& frame, std::size_t channel, const Key& key) {
  const Role& role = roles_[channel];
  const auto with_key = by_key_.find(key);
  context_.count(Rule::kOpcodeOrder);
  if (with_key == by_key_.end()) return add_stray(frame, role);
  const Place place = with_key->second.front();
  Row& row = place->row;
  judge_frame(row, frame);
  row.answered_at(frame.record.time_ns);
  const bool is_last = role.until == nullptr || value_of(*role.until, frame).value_or(0) != 0;
  if (is_last ||
      (row.answers.size() + 1 < kMostAnswersInARow && saved_answers_ < kMostSavedAnswers)) {
    const Bytes bytes = frame.record.bytes;
    const Bytes head = bytes.first(
        std::min<std::size_t>(bytes.size(), description_.layout.channels[channel].head_bytes()));
    // The head of a frame that was cut short would run on into the request's.
    if (head.size() == description_.layout.channels[channel].head_bytes()) {
      row.answers.push_back({header_of(channel), {head.begin(), head.end()}});
      ++saved_answers_;
    }
  }
  if (!is_last) return;
  if (context_.options.describe)
    row.decoded =
        fmt::format("{}{}", analysis::packet_name(frame), analysis::described_text(frame));
  patience_.note(row.latency_ns.value_or(0));
  context_.count(Rule::kUnanswered);
  close(place);
}

void Exchanges::add_stray(const Subject& frame, const Role& role) {
  has_strays_ = true;
  Row row = row_of(frame);
  row.leave_incomplete("its request is not in the trace");
  if (!has_lost_requests_) {
    context_.find(Rule::kOpcodeOrder, row,
                  fmt::format("this {} answers no open {}", row.operation,
                              description_.layout.channels[role.asking_channel.value_or(0)].name));
  }
  context_.close(std::move(row));
}

void Exchanges::close(Place place) {
  const auto with_key = by_key_.find(place->key);
  with_key->second.pop_front();
  if (with_key->second.empty()) by_key_.erase(with_key);
  saved_answers_ -= place->row.answers.size();
  context_.close(std::move(place->row));
  open_.erase(place);
}

void Exchanges::abandon_oldest(std::string_view why) {
  Row& row = open_.front().row;
  row.complete = false;
  if (!reports_bad_value(row)) row.status = why;
  row.latency_ns.reset();
  close(open_.begin());
}

void Exchanges::interrupt(const Record& event) {
  if (event.kind != Kind::kLinkState) {
    is_after_gap_ = true;
    return;
  }
  settle_gap();
  while (!open_.empty()) abandon_oldest("the bus was reset, or not watched, before its end");
}

// A gap may hide any answer.
void Exchanges::settle_gap() {
  if (!std::exchange(is_after_gap_, false)) return;
  has_lost_requests_ = true;
  while (!open_.empty()) abandon_oldest("the trace has a gap before its end");
}

void Exchanges::finish(const analysis::Json& summary) {
  // A packet that is still open at the end hides nothing, and a hung bus often leaves one.
  const std::uint64_t lost = analysis::count_in(summary, "lost");
  if (lost == 0 || lost != analysis::count_in(summary, "unfinished_packets")) settle_gap();
  const bool has_its_end = analysis::count_in(summary, "left_out_bytes") == 0;
  const std::uint64_t end_ns =
      std::max(context_.now_ns, has_its_end ? analysis::count_in(summary, "end_time_ns") : 0);
  while (!open_.empty()) {
    const Row& row = open_.front().row;
    const bool is_overdue = patience_.ran_out(row.first.time_ns(), end_ns);
    if (is_overdue) {
      context_.count(Rule::kUnanswered);
      context_.find(
          Rule::kUnanswered, row,
          fmt::format("this {} has no {}answer after {}", row.operation,
                      row.latency_ns ? "whole " : "", format_time(end_ns - row.first.time_ns())));
    }
    abandon_oldest(is_overdue ? "no response" : "the trace ends first");
  }
  name_blind_rules(summary);
}

// Only from the bus's reset on is it certain that no request was open before.
void Exchanges::name_blind_rules(const analysis::Json& summary) {
  if (std::ranges::none_of(roles_,
                           [](const Role& one) { return one.asking_channel.has_value(); })) {
    for (const Rule rule : {Rule::kUnanswered, Rule::kOpcodeOrder})
      context_.cannot_check(rule, "no channel of the probe answers another");
    return;
  }
  analysis::Outcome& outcome = context_.outcome;
  const std::string why = !outcome.omissions.data_packets.empty() ? outcome.omissions.data_packets
                          : analysis::starts_at_reset(summary)
                              ? ""
                              : "the trace may lack frames since the reset";
  if (!why.empty() && has_strays_)
    outcome.blind[static_cast<std::size_t>(Rule::kOpcodeOrder)] = why;
  if ((has_queued_ || has_strays_) && (has_lost_requests_ || !why.empty())) {
    context_.notice(
        "the trace may lack requests that were still open, so an answer may be paired with a "
        "later request of the same key");
  }
}

}  // namespace ibscope::probe
