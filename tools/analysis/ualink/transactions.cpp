#include "analysis/ualink/transactions.hpp"

#include <fmt/core.h>

#include "analysis/ualink/upli_text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {
namespace {

using upli::Channel;
using upli::Frame;

constexpr std::size_t kMostOpenTransactions = 100'000;
constexpr std::size_t kMostWithOneTag = 1024;

bool may_agree(const std::optional<std::uint64_t>& one, const std::optional<std::uint64_t>& other) {
  return !one || !other || *one == *other;
}

// Of our own status codes, the ones that docs/guide/ualink.md lists as errors.
bool is_listed_error(std::uint64_t status) { return status == 2 || status == 3; }

// The first doubt stays.
void doubt(Row& row, std::string_view status) {
  if (row.status == Row::kOk) row.status = status;
}

// So does the first failure, which outweighs any doubt.
void mark_failed(Row& row, std::string_view status) {
  if (upli_outcome(row) != UpliOutcome::kFailed) row.status = status;
}

// A failure or an unknown command says more than why the trace lacks the rest.
void leave_unfinished(Row& row, std::string_view why) {
  row.complete = false;
  if (upli_outcome(row) != UpliOutcome::kFailed &&
      !row.status.starts_with(upli_status::kUnknownCommand))
    row.status = why;
}

}  // namespace

void Transactions::begin(const Json& settings) {
  const auto pod = settings.find("pod");
  is_of_pod_ = pod != settings.end() && *pod == true;
}

void Transactions::add(const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  if (frame.is_credit()) return;
  if (clash_ && (clash_->cycle != frame.get(upli::kCycle) || frame.channel() == Channel::kRequest))
    settle_clash();
  if (frame.channel() == Channel::kRequest) return add_request(subject);
  frame.channel() == Channel::kOrigData ? add_data(subject) : add_response(subject);
}

Row Transactions::row_of(const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  const auto code = frame.get(upli::kCmd);
  const std::string_view command = upli::command_name(code.value_or(UINT8_MAX));
  Row row;
  row.first = SavedPacket(subject);
  row.src = accelerator_in(frame, upli::kSrc);
  row.dst = accelerator_in(frame, upli::kDst);
  row.operation = command.empty() ? upli_name(frame) : command;
  if (context_.options.describe) row.detail = upli_detail(frame).erase(0, 2);
  take_outcome(row, subject);
  if (code && command.empty())
    doubt(row, fmt::format("{} {:#x}", upli_status::kUnknownCommand, *code));
  context_.open(Level::kTransport, row);
  return row;
}

void Transactions::take_outcome(Row& row, const protocol::Subject& subject) const {
  const Frame frame(subject.record.bytes);
  row.frames.add(subject.frame);
  const Number status = frame.get(upli::kStatus);
  if (status && *status != 0) {
    // In our pod, any status but 0 is an error.
    if (is_of_pod_ || is_listed_error(*status))
      mark_failed(row, fmt::format("{} {}", upli_status::kError, *status));
    doubt(row, fmt::format("{} {}", upli_status::kUnknownCode, *status));
  }
  if (frame.get(upli::kDataError) == 1U) mark_failed(row, upli_status::kBadData);
  if (frame.get(upli::kUnknown) == 1U)
    doubt(row, fmt::format("{} in frame {}", upli_status::kXOrZ, subject.frame));
}

void Transactions::add_request(const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  Open open{row_of(subject), frame.get(upli::kTag), frame.get(upli::kSrc), frame.get(upli::kPort)};
  if (!open.tag) {
    has_lost_requests_ = true;
    open.row.leave_incomplete("its tag is not known");
    return context_.close(std::move(open.row));
  }
  if (const auto len = frame.get(upli::kLen)) open.row.bytes = 4 * (*len + 1);
  const std::uint64_t command = frame.get(upli::kCmd).value_or(UINT8_MAX);
  open.knows_command = !upli::command_name(command).empty();
  if (open.knows_command && command != upli::kMessage)
    open.answer_on = upli::fetches(command) ? kOnRead : kOnWrite;
  open.data = UpliBeats::of_data(frame);
  open.response = UpliBeats::of_read_response(frame);
  check_tag(open, frame.get(upli::kCycle));
  std::vector<Place>& with_tag = by_tag_[*open.tag];
  if (with_tag.size() == kMostWithOneTag || open_.size() == kMostOpenTransactions) {
    has_lost_requests_ = true;
    abandon(with_tag.size() == kMostWithOneTag ? with_tag.front() : open_.begin(),
            "too many are open");
  }
  const auto place = open_.insert(open_.end(), std::move(open));
  with_tag.push_back(place);
  DataQueues& queues = data_queues_[place->port.value_or(0)];
  if (place->data.most != 0)
    wait_for_data(place, place->data.least != 0 ? &queues.due : &queues.optional);
}

void Transactions::check_tag(const Open& request, Number cycle) {
  const std::uint64_t tag = request.tag.value_or(0);
  const std::vector<Place>& with_tag = by_tag_[tag];
  const auto earlier = std::ranges::find_if(with_tag, [&request](Place other) {
    return other->src == request.src && other->port == request.port &&
           (request.knows_command || !other->knows_command || other->is_answered);
  });
  if (earlier == with_tag.end()) return;
  clash_ = {*earlier,
            cycle,
            {Rule::kTagReuse, request.row.first.frame(), request.row.first.time_ns(),
             fmt::format("tag {} is still open, from the {} in frame {}", tag,
                         (*earlier)->row.operation, (*earlier)->row.first.frame())}};
}

void Transactions::settle_clash() {
  constexpr std::size_t kMostHeld = 1000;
  if (!clash_) return;
  const Clash clash = *clash_;
  const Open& earlier = *clash.earlier;
  if (earlier.knows_command && !earlier.is_answered) {
    if (sees_answer_to(earlier)) {
      context_.listener.finding(clash.finding);
    } else if (held_.size() < kMostHeld) {
      held_.push_back({earlier.answer_on, clash.finding});
    }
  }
  abandon(clash.earlier, fmt::format("its tag was used again in frame {}", clash.finding.frame));
}

void Transactions::note_tapped(unsigned channels) {
  if ((channels & ~tapped_) == 0) return;
  tapped_ |= channels;
  std::erase_if(held_, [this](const HeldFinding& held) {
    if ((held.channels & ~tapped_) != 0) return false;
    context_.count(Rule::kTagReuse);
    context_.listener.finding(held.finding);
    return true;
  });
}

// Takes it out of any queue first. `queue` may be null.
void Transactions::wait_for_data(Place place, std::list<Place>* queue) {
  if (place->queue != nullptr) place->queue->erase(place->in_queue);
  place->queue = queue;
  if (queue != nullptr) place->in_queue = queue->insert(queue->end(), place);
}

std::optional<Transactions::Place> Transactions::taker_of_data(Number port) const {
  const auto is_before = [](Place one, Place other) {
    return one->row.first.frame() < other->row.first.frame();
  };
  std::optional<Place> oldest_due;
  std::optional<Place> latest_optional;
  for (const auto& [due, optional] : data_queues_) {
    if (!due.empty() && may_agree(due.front()->port, port) &&
        (!oldest_due || is_before(due.front(), *oldest_due)))
      oldest_due = due.front();
    if (!optional.empty() && may_agree(optional.back()->port, port) &&
        (!latest_optional || is_before(*latest_optional, optional.back())))
      latest_optional = optional.back();
  }
  return oldest_due ? oldest_due : latest_optional;
}

void Transactions::add_data(const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  has_data_ = true;
  const auto taker = taker_of_data(frame.get(upli::kPort));
  if (!taker) {
    Row row = row_of(subject);
    leave_unfinished(row, "its request is not in the trace");
    return give_out(std::move(row));
  }
  Open& open = **taker;
  DataQueues& queues = data_queues_[open.port.value_or(0)];
  take_outcome(open.row, subject);
  ++open.data.seen;
  const Number last = frame.get(upli::kLast);
  if (last == 1U && open.data.seen < open.data.least && !queues.optional.empty()) {
    // Too few for this request, so they were those of an earlier one that may have data.
    const Place earlier = queues.optional.back();
    earlier->data.seen += std::exchange(open.data.seen, 0);
    wait_for_data(earlier, nullptr);
  } else if (last ? *last == 1 || open.data.seen > UpliBeats::kMost
                  : open.data.seen == open.data.most) {
    wait_for_data(*taker, nullptr);
  } else if (!last && open.data.seen == open.data.least) {
    wait_for_data(*taker, &queues.optional);
  }
}

// Of those with its tag, the oldest that waits for a response, or else the latest that may get one.
std::optional<Transactions::Place> Transactions::request_of(const Frame& response) {
  std::optional<Place> found;
  for (const Place open : by_tag_[response.get(upli::kTag).value_or(UINT64_MAX)]) {
    if ((open->answer_on & bit_of(response.channel())) == 0 ||
        !may_agree(open->src, response.get(upli::kDst)) ||
        !may_agree(open->port, response.get(upli::kPort)))
      continue;
    const bool wants_more =
        open->row.status == Row::kOk && open->response.seen < open->response.least;
    if (open->knows_command && (!open->is_answered || wants_more)) return open;
    if (!found || (*found)->is_answered || !open->is_answered) found = open;
  }
  return found;
}

void Transactions::add_stray(const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  const Number tag = frame.get(upli::kTag);
  Row row = row_of(subject);
  leave_unfinished(row, tag ? "its request is not in the trace" : "its tag is not known");
  // Without a signal for the last beat, a read may have more than we expect.
  const bool may_go_on =
      frame.channel() == Channel::kReadResponse && !frame.get(upli::kLast) && tag == last_read_tag_;
  if (tag && !may_go_on && !has_lost_requests_) {
    context_.count(Rule::kOpcodeOrder);
    context_.find(Rule::kOpcodeOrder, row,
                  fmt::format("no open request with tag {} expects a {}", *tag, row.operation));
  }
  give_out(std::move(row));
}

void Transactions::give_out(Row&& row) {
  failed_ += upli_outcome(row) == UpliOutcome::kFailed;
  unknown_ += upli_outcome(row) == UpliOutcome::kUnknown;
  context_.close(std::move(row));
}

void Transactions::add_response(const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  const bool is_read = frame.channel() == Channel::kReadResponse;
  const auto place = request_of(frame);
  if (!place) add_stray(subject);
  if (const Number tag = frame.get(upli::kTag)) {
    if (is_read) last_read_tag_ = tag;
    note_tapped(bit_of(frame.channel()));
  }
  if (!place) return;
  Open& open = **place;
  if (open.knows_command) context_.count(Rule::kOpcodeOrder);
  take_outcome(open.row, subject);
  open.row.answered_at(subject.record.time_ns);
  open.answer_on = bit_of(frame.channel());
  open.lacks_status |= !frame.get(upli::kStatus);
  open.was_refused |= frame.get(upli::kStatus).value_or(0) != 0;
  ++open.response.seen;
  const Number last = frame.get(upli::kLast);
  if (last == 0U) return;
  wait_for_data(*place, nullptr);
  open.is_answered = true;
  open.saw_last_beat = !is_read || last;
  if (open.knows_command) patience_.note(open.row.latency_ns.value_or(0));
  if (open.saw_last_beat || open.response.seen == open.response.most) close(*place);
}

// A status other than 0 may end a transaction early.
void Transactions::judge_beats(Open& open, const UpliBeats& beats, bool saw_their_end) {
  if (open.was_refused) return;
  const bool can_judge = saw_their_end && beats.is_certain;
  if (can_judge) context_.count(Rule::kLength);
  if (can_judge && beats.missing() != 0) {
    const std::string text = fmt::format("{} of its beats are missing", beats.missing());
    mark_failed(open.row, text);
    context_.find(Rule::kLength, open.row, fmt::format("{}: {}", open.row.operation, text));
  } else if (!beats.is_as_expected()) {
    doubt(open.row, upli_status::kUnknownBeats);
  }
}

void Transactions::close(Place place) {
  Open& open = *place;
  if (open.is_answered) {
    if (has_data_ && open.data.most != 0) judge_beats(open, open.data, true);
    if (open.answer_on == kOnRead) judge_beats(open, open.response, open.saw_last_beat);
    if (open.lacks_status) doubt(open.row, upli_status::kNoCode);
    if (open.knows_command) context_.count(Rule::kUnanswered);
  }
  if (open.knows_command && sees_answer_to(open)) context_.count(Rule::kTagReuse);
  if (clash_ && clash_->earlier == place) clash_.reset();
  wait_for_data(place, nullptr);
  std::erase(by_tag_[open.tag.value_or(0)], place);
  give_out(std::move(open.row));
  open_.erase(place);
}

void Transactions::abandon(Place place, std::string_view why) {
  Row& row = place->row;
  if (!place->is_answered) {
    leave_unfinished(row, why);
    row.latency_ns.reset();
  }
  close(place);
}

void Transactions::give_up() {
  has_lost_requests_ = true;
  while (!open_.empty()) abandon(open_.begin(), "the trace has a gap before its end");
}

void Transactions::finish(const Json& summary) {
  const bool has_its_end = count_in(summary, "left_out_bytes") == 0;
  const std::uint64_t end_ns =
      std::max(context_.now_ns, has_its_end ? count_in(summary, "end_time_ns") : 0);
  const auto absent = summary.find("absent_channels");
  settle_clash();
  for (const Channel channel : {Channel::kReadResponse, Channel::kWriteResponse}) {
    if (absent == summary.end() ||
        std::count(absent->begin(), absent->end(), upli::info(channel).name) == 0)
      note_tapped(bit_of(channel));
  }
  while (!open_.empty()) {
    const Open& open = open_.front();
    const std::uint64_t asked_ns = open.row.first.time_ns();
    if (!sees_answer_to(open)) {
      abandon(open_.begin(), "its response has no signals");
      continue;
    }
    const bool is_overdue =
        open.knows_command && !open.is_answered && patience_.ran_out(asked_ns, end_ns);
    if (is_overdue) {
      context_.count(Rule::kUnanswered);
      context_.find(Rule::kUnanswered, open.row,
                    fmt::format("the {} with tag {} has no {}response after {}", open.row.operation,
                                open.tag.value_or(0), open.row.latency_ns ? "whole " : "",
                                format_time(end_ns - asked_ns)));
    }
    abandon(open_.begin(), is_overdue ? "no response" : "the trace ends first");
  }
  give_notices();
}

void Transactions::give_notices() {
  for (const Rule rule : {Rule::kTagReuse, Rule::kUnanswered, Rule::kOpcodeOrder}) {
    context_.cannot_check(rule, tapped_ == kOnEither
                                    ? "no request of a known command was answered"
                                    : "the waveform lacks the signals of responses");
  }
  context_.cannot_check(Rule::kLength, "it needs ReqLen, and a write's data or a read's RdRspLast");
  const auto counted = [](std::uint64_t count) {
    return fmt::format("{} transaction{}", count, count == 1 ? "" : "s");
  };
  if (failed_ != 0) context_.notice(counted(failed_) + " failed; 'report errors' lists them");
  if (unknown_ != 0) {
    context_.notice(
        fmt::format("the outcome of {} is unknown, since ibscope does not know what a command, a "
                    "status or a beat count means",
                    counted(unknown_)));
  }
}

}  // namespace ibscope::analysis
