#include "analysis/transport/messages.hpp"

#include <fmt/core.h>

#include "ibscope/prefetch.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::uint64_t kFramesToLinger = 10'000;
constexpr std::size_t kMostOpen = 30'000;
constexpr std::size_t kMostDataInOne = 64 << 10;
constexpr std::size_t kMostData = 16 << 20;

void give_detail(Message& message) {
  const auto on_wire = [](Psn psn) { return static_cast<std::uint32_t>(wrapped(psn)); };
  TextBuffer text;
  text.add(name_in(kServiceNames, message.flow->key.service), " psn ", on_wire(message.first_psn));
  if (message.last_psn > message.first_psn) text.add("..", on_wire(message.last_psn));
  if (message.has_address) text.add(" va ", Hex{message.address}, " key ", Hex{message.key});
  if (message.fetched) text.add(" was ", Hex{*message.fetched});
  if (!message.ending.empty()) text.add(message.ending);
  message.row.detail = text.view();
}

}  // namespace

Message& Messages::open(Flow& flow, Psn psn, const Packet& packet) {
  Message& message = open_.emplace_back(flow, psn);
  message.node = std::prev(open_.end());
  context_.open(Level::kTransport, packet, message.row);
  flow.messages.insert(psn, message);
  return message;
}

void Messages::keep_data(Message& message, Bytes payload) {
  if (message.data.size() != message.bytes || data_bytes_ > kMostData) return;
  payload = payload.first(std::min(payload.size(), kMostDataInOne - message.data.size()));
  message.data.insert(message.data.end(), payload.begin(), payload.end());
  data_bytes_ += payload.size();
}

void Messages::drop_data(Message& message) {
  data_bytes_ -= message.data.size();
  message.data = std::vector<std::uint8_t>();
}

void Messages::join(Message& message, Message& later) {
  Row& row = message.row;
  Row& other = later.row;
  if (other.first.frame() < row.first.frame()) {
    other.first.take_bytes(row.first);
    std::swap(row.first, other.first);
    std::swap(row.place, other.place);
  }
  row.frames.add(std::move(other.frames));
  row.naks += other.naks;
  row.rnrs += other.rnrs;
  if (later.has_request()) {
    // Going back once is one retry of the message, however many of its parts it touched.
    if (other.retry_count > row.retry_count) {
      row.retries = other.retries;
      row.retry_count = other.retry_count;
    }
    keep_data(message, later.data);
    message.bytes += later.bytes;
    message.last_psn = later.last_psn;
    message.has_end = later.has_end;
    message.ending = later.ending;
    message.wants_answer |= later.wants_answer;
    message.answered = later.answered;
    message.answer = later.answer;
  }
  context_.cancel(other);
  erase(later);
}

std::list<Message>& Messages::list_of(const Message& message) {
  return message.settled_frame ? settled_ : message.is_overdue ? overdue_ : open_;
}

void Messages::settle(Message& message) {
  if (const auto& answer = message.answer;
      answer && message.wants_answer && (answer->has_its_psn || !answer->follows_gap))
    patience_.note(answer->time_ns - std::min(answer->time_ns, message.asked_ns));
  if (message.settled_frame) return;
  settled_.splice(settled_.end(), list_of(message), message.node);
  message.settled_frame = context_.frame;
  if (std::exchange(message.is_overdue, false)) message.flow->has_overdue = false;
}

void Messages::close(Message& message) {
  Row& row = message.row;
  Flow& flow = *message.flow;
  message.name_operation();
  row.src = flow.src();
  row.dst = flow.key.dst;
  row.connection = flow.connection->id;
  if (message.operation != Operation::kAcknowledge) row.bytes = message.bytes;
  if (context_.options.describe && message.has_request()) give_detail(message);
  if (context_.options.describe && !message.has_request() && row.detail.empty())
    row.detail = fmt::format("NAK for psn {}", wrapped(message.first_psn));
  flow.sent.messages += message.has_request() && context_.counts(row.first.frame());
  judge(message);
  context_.close(std::move(row));
  erase(message);
}

void Messages::erase(Message& message) {
  drop_data(message);
  message.flow->messages.erase(message.first_psn);
  if (message.is_overdue) message.flow->has_overdue = false;
  list_of(message).erase(message.node);
}

void Messages::close_all(Flow& flow) {
  while (!flow.messages.items().empty()) close(*flow.messages.items().front().message);
}

void Messages::expire() {
  while (!settled_.empty() &&
         (settled_.front().settled_frame.value_or(0) + kFramesToLinger < context_.frame ||
          settled_.size() > kFramesToLinger)) {
    // A message that has lingered is no longer in the processor's cache. To ask for all of one at
    // once would fill the processor's queue of misses, and make it wait.
    constexpr std::size_t kHalf = sizeof(Message) / 2;
    const auto* const soon =
        reinterpret_cast<const char*>(&*std::next(settled_.begin(), settled_.size() > 2 ? 2 : 0));
    prefetch(soon - kCacheLine, kHalf + kCacheLine);
    close(settled_.front());
    prefetch(soon + kHalf, kHalf);
  }
  if (open_.size() <= kMostOpen) return;
  context_.notice(fmt::format(
      "more than {} messages were under way at once: the oldest are shown as incomplete",
      kMostOpen));
  // One for each flow stays, so that a responder that has stopped is still found. The answers to
  // the others may yet come, unseen.
  Message& oldest = open_.front();
  if (oldest.wants_answer && !std::exchange(oldest.flow->has_overdue, true)) {
    oldest.is_overdue = true;
    overdue_.splice(overdue_.end(), open_, open_.begin());
  } else {
    oldest.wants_answer = false;
    close(oldest);
  }
}

}  // namespace ibscope::analysis
