#include "analysis/congestion/notifications.hpp"

#include <fmt/core.h>

#include "ibscope/units.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::size_t kMostWaitingEvents = 65'536;
constexpr std::size_t kMostFlowsFollowed = 100'000;

// Whether `time_ns` is no later than so long after `since_ns`.
bool is_within(std::optional<std::uint64_t> since_ns, std::uint64_t span_ns,
               std::uint64_t time_ns) {
  return since_ns && (time_ns <= *since_ns || time_ns - *since_ns <= span_ns);
}

}  // namespace

Notifications::Clock Notifications::clock_at(std::uint64_t time_ns, const Progress& progress) {
  Clock clock = progress.paused_ns;
  for (std::uint64_t& ns : clock) ns = time_ns - std::min(time_ns, ns);
  return clock;
}

void Notifications::add_cnp(const Packet& cnp) {
  arrive({cnp.frame(), cnp.time_ns(), cnp.subject.record.dir, false, cnp.src.address, cnp.dst,
          clock_at(cnp.time_ns(), context_.latest)});
}

void Notifications::add_break() { arrive({.frame = context_.latest.frame, .is_break = true}); }

void Notifications::arrive(const Arrival& arrival) {
  arrivals_.push_back(arrival);
  if (arrivals_.size() <= kMostWaitingEvents) return;
  admit(arrivals_.front());
  arrivals_.pop_front();
}

void Notifications::admit(const Arrival& arrival) {
  if (arrival.is_break) {
    is_after_break_ = true;
    return push(Event::Type::kBreak, 0, arrival.frame, nullptr);
  }
  forget_flows_if_many();
  FlowTable::Entry& flow = flows_.entry_for(arrival.src, arrival.dst);
  flow.path->has_sent = true;
  advance(arrival.dir, arrival.time_ns, arrival.clock);
  // All CNPs to a QP are alike, so only the time tells a capture's copy from the next one.
  const auto original_ns = std::exchange(flow.uncopied_cnp_ns, std::nullopt);
  if (context_.copy_delay_ns != 0 &&
      is_within(original_ns, context_.copy_delay_ns, arrival.time_ns))
    return;
  flow.uncopied_cnp_ns = arrival.time_ns;
  push(Event::Type::kCnp, arrival.dir, arrival.frame, &flow);
}

void Notifications::add(const Packet& packet, const Run* run) {
  for (; !arrivals_.empty() && arrivals_.front().frame < packet.frame(); arrivals_.pop_front())
    admit(arrivals_.front());
  if (packet.is_copy) return;
  forget_flows_if_many();
  const std::uint8_t dir = packet.subject.record.dir;
  advance(dir, packet.time_ns(), clock_at(packet.time_ns(), context_));
  // What was missed lasted until here.
  if (std::exchange(is_after_break_, false))
    push(Event::Type::kBreak, dir, packet.frame(), nullptr);
  if (!first_packet_ns_) first_packet_ns_ = packet.time_ns();

  const bool has_mark = is_marked(packet.subject);
  FlowTable::Entry& flow = flows_.add(packet, run, has_mark);
  const auto push_as = [&](Event::Type type) { push(type, dir, packet.frame(), &flow); };
  if (is_notification(packet.subject)) push_as(Event::Type::kBecn);
  if (has_mark)
    push_as(packet.role.operation == Operation::kAcknowledge ? Event::Type::kMarkOnAck
                                                             : Event::Type::kMark);
  drain(kMostWaitingEvents);
}

void Notifications::finish() {
  for (; !arrivals_.empty(); arrivals_.pop_front()) admit(arrivals_.front());
  drain(0);
  if (!is_after_break_) expire(clock_at(context_.latest.now_ns, context_.latest));
  drop_open_marks("the trace ends too soon after its marks");
}

void Notifications::advance(std::uint8_t dir, std::uint64_t time_ns, const Clock& clock) {
  now_ns_ = time_ns;
  clock_ = clock;
  heard_ns_[dir] = clock[dir];
}

void Notifications::push(Event::Type type, std::uint8_t dir, std::uint64_t frame,
                         FlowTable::Entry* flow) {
  events_.push_back({type, dir, frame, now_ns_, flow, clock_, heard_ns_});
  drain(kMostWaitingEvents);
}

void Notifications::drain(std::size_t most_left) {
  for (; !events_.empty(); events_.pop_front()) {
    const Event& event = events_.front();
    const bool notifies = event.type == Event::Type::kCnp || event.type == Event::Type::kBecn;
    if (notifies && event.flow->back == nullptr) {
      if (events_.size() <= most_left) return;
      FlowTable::guess_back(*event.flow);
    }
    take(event);
  }
}

void Notifications::forget_flows_if_many() {
  if (flows_.size() < kMostFlowsFollowed) return;
  context_.notice(
      fmt::format("more than {} flows are in use: each time, the open marks were forgotten",
                  kMostFlowsFollowed));
  push(Event::Type::kBreak, 0, 0, nullptr);
  drain(0);
  flows_ = {};
}

void Notifications::take(const Event& event) {
  expire(event.heard_ns);
  if (event.type == Event::Type::kBreak) {
    drop_open_marks("the CNPs for its marks may be among the packets that the trace lacks");
    break_ns_ = event.time_ns;
  } else if (event.type == Event::Type::kMark || event.type == Event::Type::kMarkOnAck) {
    take_mark(event);
  } else {
    take_notification(event);
  }
}

// An adapter need not answer a mark on an ACK, but if it does, the delay counts from there.
void Notifications::take_mark(const Event& event) {
  FlowTable::Entry& flow = *event.flow;
  if (!flow.oldest_mark) {
    flow.oldest_mark = {event.frame, event.time_ns};
    flow.open_marks = 0;
    deadlines_[event.dir ^ 1].push_back(
        {&flow, {event.frame, event.time_ns}, event.clock[event.dir ^ 1]});
  }
  flow.open_marks += event.type == Event::Type::kMark;
  if (event.type == Event::Type::kMarkOnAck)
    context_.cannot_check(Rule::kCnpMissing, "a mark on an ACK needs no CNP");
}

void Notifications::take_notification(const Event& event) {
  has_seen_answers_ = true;
  const FlowTable::Entry& notifying = *event.flow;
  Notification notification{event.frame,
                            event.time_ns,
                            event.type == Event::Type::kCnp,
                            static_cast<std::uint8_t>(event.dir ^ 1),
                            notifying.key.dst,
                            {notifying.key.src}};
  if (FlowTable::Entry* const flow = notifying.back) {
    notification.receiver = flow->key.dst;
    flow->notified_ns = event.time_ns;
    if (const auto mark = std::exchange(flow->oldest_mark, std::nullopt)) {
      context_.count(Rule::kCnpMissing, flow->open_marks);
      if (context_.outcome.omissions.order.empty())
        notification.delay_ns = event.time_ns - std::min(event.time_ns, mark->time_ns);
    }
  } else {
    notifying.path_back->stray_ns = event.time_ns;
  }
  context_.listener.notification(notification);
}

// A capture tool reports a loss only with the next packet in that direction. So a mark has waited
// in vain only once the answer's direction has shown a later packet.
void Notifications::expire(const Clock& heard_ns) {
  for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
    for (auto& waiting = deadlines_[dir]; !waiting.empty(); waiting.pop_front()) {
      const auto& [flow, mark, since_ns] = waiting.front();
      if (!flow->oldest_mark || flow->oldest_mark->frame != mark.frame) continue;
      const bool is_overdue = !is_within(since_ns, within_ns_, heard_ns[dir]);
      if (!is_overdue && waiting.size() <= kMostFlowsFollowed) break;
      flow->oldest_mark.reset();
      if (is_overdue && flow->open_marks != 0) judge(*flow, mark);
    }
  }
}

void Notifications::judge(FlowTable::Entry& flow, const FlowTable::OpenMark& mark) {
  const auto follows = [&](std::optional<std::uint64_t> time_ns) {
    return is_within(time_ns, within_ns_, mark.time_ns);
  };
  const auto excuse = [this](std::string_view why) {
    context_.cannot_check(Rule::kCnpMissing, why);
  };
  // Adapters limit their CNPs, so a recent one stands for this mark too.
  if (follows(flow.notified_ns)) return context_.count(Rule::kCnpMissing);
  if (!flow.path_back->has_sent) return excuse("the trace shows nothing from the marks' receiver");
  if (flow.back == nullptr && follows(flow.path->stray_ns))
    return excuse("the trace does not show which flow each CNP is for");
  if (follows(break_ns_)) return excuse("its marks come too soon after packets that it lacks");
  if (follows(first_packet_ns_) && (has_seen_answers_ || !flow.began_unmarked))
    return excuse("a CNP for its marks may have come just before the trace");
  context_.count(Rule::kCnpMissing);
  context_.listener.finding(
      {Rule::kCnpMissing, mark.frame, mark.time_ns,
       fmt::format("the mark from {} to {} got no CNP within {}", flow.key.src.text(),
                   flow.key.dst.text(), format_time(within_ns_))});
}

void Notifications::drop_open_marks(std::string_view why) {
  for (auto& waiting : deadlines_) {
    for (const Deadline& one : waiting) {
      if (std::exchange(one.flow->oldest_mark, std::nullopt))
        context_.cannot_check(Rule::kCnpMissing, why);
    }
    waiting.clear();
  }
}

}  // namespace ibscope::analysis
