#include "analysis/upli/transactions.hpp"

#include <fmt/core.h>

#include "analysis/upli/upli_text.hpp"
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

// What a later beat says of the outcome. The first complaint stays.
void take_outcome(Row& row, const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  row.frames.add(subject.frame);
  if (row.status != Row::kOk) return;
  if (const auto status = frame.get(upli::kStatus); status.value_or(0) != 0) {
    row.status = fmt::format("{} {}", Transactions::kBadStatus, status.value_or(0));
  } else if (frame.get(upli::kDataError) == 1U) {
    row.status = Transactions::kBadData;
  } else if (frame.get(upli::kUnknown) == 1U) {
    row.status = fmt::format("X or Z in frame {}", subject.frame);
  }
}

}  // namespace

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
  const std::string_view command = upli::command_name(frame.get(upli::kCmd).value_or(UINT8_MAX));
  Row row;
  row.first = SavedPacket(subject);
  row.src = accelerator_in(frame, upli::kSrc);
  row.dst = accelerator_in(frame, upli::kDst);
  row.operation = command.empty() ? upli_name(frame) : command;
  if (context_.options.describe) row.detail = upli_detail(frame).erase(0, 2);
  take_outcome(row, subject);
  context_.open(Level::kTransport, row);
  return row;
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
  const std::uint64_t beats =
      divide_up<std::uint64_t>(open.row.bytes.value_or(1), upli::kDataBytes);
  const std::uint64_t command = frame.get(upli::kCmd).value_or(UINT8_MAX);
  if (!upli::command_name(command).empty()) {
    open.answer = upli::fetches(command) ? Channel::kReadResponse : Channel::kWriteResponse;
    if (command == upli::kRead) open.beats_to_come = beats;
    if (command != upli::kRead)
      open.beats_to_send = frame.get(upli::kBeats).value_or(beats - 1) + 1;
  }
  open.knows_beats = open.row.bytes || (command != upli::kRead && frame.get(upli::kBeats));
  check_tag(open, frame.get(upli::kCycle));
  std::vector<Place>& with_tag = by_tag_[*open.tag];
  if (with_tag.size() == kMostWithOneTag) abandon(with_tag.front(), "too many are open");
  if (open_.size() == kMostOpenTransactions) abandon(open_.begin(), "too many are open");
  const auto place = open_.insert(open_.end(), std::move(open));
  with_tag.push_back(place);
  std::list<Place>& senders = senders_[place->port.value_or(0)];
  if (place->beats_to_send != 0) place->among_senders = senders.insert(senders.end(), place);
}

void Transactions::check_tag(const Open& request, Number cycle) {
  context_.count(Rule::kTagReuse);
  const std::uint64_t tag = request.tag.value_or(0);
  const std::vector<Place>& with_tag = by_tag_[tag];
  const auto earlier = std::ranges::find_if(with_tag, [&request](Place other) {
    return other->src == request.src && other->port == request.port;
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
  if (is_unfinished(*clash.earlier)) {
    Responses& channel = responses(clash.earlier->answer.value_or(Channel::kReadResponse));
    if (channel.last_tag) context_.listener.finding(clash.finding);
    if (!channel.last_tag && channel.held.size() < kMostHeld) channel.held.push_back(clash.finding);
  }
  abandon(clash.earlier, fmt::format("its tag was used again in frame {}", clash.finding.frame));
}

void Transactions::release_held(Channel channel) {
  for (const Finding& finding : std::exchange(responses(channel).held, {}))
    context_.listener.finding(finding);
}

void Transactions::add_data(const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  has_data_ = true;
  Open* oldest = nullptr;
  for (const std::list<Place>& senders : senders_) {
    if (senders.empty() || !may_agree(senders.front()->port, frame.get(upli::kPort))) continue;
    if (oldest == nullptr || senders.front()->row.first.frame() < oldest->row.first.frame())
      oldest = &*senders.front();
  }
  if (oldest == nullptr) {
    Row row = row_of(subject);
    row.leave_incomplete("its request is not in the trace");
    return context_.close(std::move(row));
  }
  take_outcome(oldest->row, subject);
  if (oldest->beats_to_send == 1) return stop_sending(*oldest);
  --oldest->beats_to_send;
  if (frame.get(upli::kLast) == 1U) check_beats(*oldest, frame);
}

void Transactions::stop_sending(Open& open) {
  if (std::exchange(open.beats_to_send, 0) != 0)
    senders_[open.port.value_or(0)].erase(open.among_senders);
}

// At a beat that ends data, or the whole transaction. An error may end either early.
void Transactions::check_beats(Open& open, const Frame& last) {
  const bool is_read = last.channel() == Channel::kReadResponse && last.get(upli::kLast);
  const std::uint64_t missing =
      (has_data_ ? open.beats_to_send : 0) + (is_read ? open.beats_to_come : 0);
  stop_sending(open);
  if (missing == 0 || !open.knows_beats || last.get(upli::kStatus).value_or(0) != 0) return;
  open.row.status = fmt::format("{} of its beats are missing", missing);
  context_.find(Rule::kLength, open.row,
                fmt::format("{}: {}", open.row.operation, open.row.status));
}

void Transactions::add_stray(const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  const Number tag = frame.get(upli::kTag);
  Row row = row_of(subject);
  row.leave_incomplete(tag ? "its request is not in the trace" : "its tag is not known");
  // Without a signal for the last beat, a read may have more than we expect.
  const bool may_go_on = frame.channel() == Channel::kReadResponse && !frame.get(upli::kLast) &&
                         tag == responses(frame.channel()).last_tag;
  if (tag && !may_go_on && !has_lost_requests_) {
    context_.find(Rule::kOpcodeOrder, row,
                  fmt::format("no open request with tag {} expects a {}", *tag, row.operation));
  }
  context_.close(std::move(row));
}

void Transactions::add_response(const protocol::Subject& subject) {
  const Frame frame(subject.record.bytes);
  const std::vector<Place>& with_tag = by_tag_[frame.get(upli::kTag).value_or(UINT64_MAX)];
  const auto found = std::ranges::find_if(with_tag, [&frame](Place open) {
    return open->answer.value_or(frame.channel()) == frame.channel() &&
           may_agree(open->src, frame.get(upli::kDst)) &&
           may_agree(open->port, frame.get(upli::kPort));
  });
  context_.count(Rule::kOpcodeOrder);
  if (found == with_tag.end()) add_stray(subject);
  if (const Number tag = frame.get(upli::kTag)) {
    responses(frame.channel()).last_tag = tag;
    release_held(frame.channel());
  }
  if (found == with_tag.end()) return;
  Open& open = **found;
  take_outcome(open.row, subject);
  open.row.answered_at(subject.record.time_ns);
  const auto last = frame.get(upli::kLast);
  marks_last_beats_ |= last.has_value();
  open.beats_to_come -= open.beats_to_come != 0;
  if (last ? *last == 0 : open.beats_to_come != 0 && frame.get(upli::kStatus).value_or(0) == 0)
    return;
  context_.count(Rule::kLength);
  check_beats(open, frame);
  context_.count(Rule::kUnanswered);
  patience_.note(open.row.latency_ns.value_or(0));
  close(*found);
}

void Transactions::close(Place place) {
  if (clash_ && clash_->earlier == place) clash_.reset();
  stop_sending(*place);
  std::erase(by_tag_[place->tag.value_or(0)], place);
  context_.close(std::move(place->row));
  open_.erase(place);
}

void Transactions::abandon(Place place, std::string_view why) {
  if (is_unfinished(*place)) {
    place->row.leave_incomplete(why);
    place->row.latency_ns.reset();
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
  const auto is_tapped = [&](Channel channel) {
    return absent == summary.end() ||
           std::count(absent->begin(), absent->end(), upli::info(channel).name) == 0;
  };
  settle_clash();
  for (const Channel channel : {Channel::kReadResponse, Channel::kWriteResponse}) {
    if (is_tapped(channel)) release_held(channel);
  }
  while (!open_.empty()) {
    const Open& open = open_.front();
    const std::uint64_t asked_ns = open.row.first.time_ns();
    if (open.answer && !is_tapped(*open.answer)) {
      abandon(open_.begin(), "its response has no signals");
      continue;
    }
    const bool is_overdue = is_unfinished(open) && patience_.ran_out(asked_ns, end_ns);
    if (is_overdue) {
      context_.count(Rule::kUnanswered);
      context_.find(Rule::kUnanswered, open.row,
                    fmt::format("the {} with tag {} has no {}response after {}", open.row.operation,
                                open.tag.value_or(0), open.row.latency_ns ? "whole " : "",
                                format_time(end_ns - asked_ns)));
    }
    abandon(open_.begin(), is_overdue ? "no response" : "the trace ends first");
  }
}

}  // namespace ibscope::analysis
