#include "ualink/pod/link_end.hpp"

namespace ibscope::sim::pod {
namespace {

// Half the sequence numbers, so that a repeated flit can be told from one that is ahead.
constexpr std::uint32_t kWindow = upli::kLastSequenceNumber / 2;
constexpr std::uint32_t kTripsToTimeOut = 8;
constexpr std::uint32_t kMostDoublings = 8;

std::uint16_t after(std::uint16_t sequence) {
  return static_cast<std::uint16_t>(sequence % upli::kLastSequenceNumber + 1);
}

std::uint32_t steps_between(std::uint32_t from, std::uint32_t to) {
  return (to + upli::kLastSequenceNumber - from) % upli::kLastSequenceNumber;
}

}  // namespace

LinkEnd::LinkEnd(World& world, std::uint32_t port, Way way)
    : world_(world), port_(port), switch_(port % world.parameters.switches), way_(way) {
  for (Lane& lane : lanes_) lane.credit = world.parameters.buffer;
}

void LinkEnd::expect(Message& message) {
  message.ready = now();
  counts.backlog += message.cost();
  counts.peak_backlog = std::max(counts.peak_backlog, counts.backlog);
}

void LinkEnd::offer(Message message) {
  Lane& lane = lanes_[message.lane()];
  lane.queued += message.cost();
  lane.queue.push_back(std::move(message));
  wake();
}

void LinkEnd::release(const Message& message) {
  freed_[message.lane()] += static_cast<std::uint16_t>(message.cost());
  wake();
}

void LinkEnd::transmit() {
  Flit flit;
  const bool is_replay = replaying_ != unacknowledged_.end();
  if (is_replay) {
    flit = *replaying_++;
    ++counts.replayed_flits;
  } else if (unacknowledged_.size() < kWindow && fill(flit)) {
    flit.sequence = last_sent_ = after(last_sent_);
    if (unacknowledged_.empty()) restart_timer();
    unacknowledged_.push_back(flit);
  } else if (!owes_acknowledgement_) {
    will_transmit_ = false;
    return;
  }
  flit.acknowledged = last_received_;
  flit.asks_for_replay = std::exchange(owes_replay_request_, false);
  owes_acknowledgement_ = false;
  put_on_wire(flit, is_replay);
  world_.busy_links.push(this, world_.parameters.flit_time());
}

bool LinkEnd::fill(Flit& flit) {
  Packer packer(flit);
  for (bool has_added = true; has_added;) {
    has_added = false;
    for (std::uint32_t i = 0, first = first_lane_; i < kLanes; ++i) {
      const bool is_first = flit.used_slots == 0;
      if (!pack_one(lanes_[(first + i) % kLanes], packer)) continue;
      has_added = true;
      if (is_first) first_lane_ = (first + i + 1) % kLanes;
    }
  }
  counts.tl_flits += flit.used_slots;
  flit.credits = std::exchange(freed_, {});
  return flit.used_slots != 0 || flit.credits != freed_;
}

bool LinkEnd::pack_one(Lane& lane, Packer& packer) {
  if (lane.queue.empty() || lane.queue.front().cost() > lane.credit ||
      !packer.add(lane.queue.front()))
    return false;
  const Message message = std::move(lane.queue.front());
  lane.queue.pop_front();
  lane.credit -= message.cost();
  lane.queued -= message.cost();
  counts.backlog -= message.cost();
  counts.waited += now() - message.ready;
  ++counts.messages;
  world_.ledger.mark(message, switch_, now());
  on_packed(message);
  return true;
}

void LinkEnd::put_on_wire(Flit& flit, bool is_replay) {
  const auto strikes = [&](Fault::Type type) {
    return world_.faults.strike(type, port_, static_cast<std::uint8_t>(way_), is_replay) != nullptr;
  };
  flit.seal();
  ++counts.tx_flits;
  const bool has_payload = flit.used_slots != 0;
  if (strikes(Fault::Type::kDead) || (has_payload && strikes(Fault::Type::kLose))) return;
  if (has_payload && strikes(Fault::Type::kCrc)) {
    const std::uint64_t bit = world_.faults.random.below(8 * sizeof flit);
    writable_bytes_of(flit)[bit / 8] ^= static_cast<std::uint8_t>(1U << bit % 8);
  }
  world_.wires.push({peer_, flit}, world_.parameters.flit_time() + world_.parameters.pcs_delay);
}

void LinkEnd::receive(const Flit& flit) {
  if (!flit.is_intact()) {
    ++peer_->counts.crc_errors;
    return ask_for_replay();
  }
  ++peer_->counts.rx_flits;
  take_acknowledgement(flit);
  if (flit.sequence == 0) return;
  owes_acknowledgement_ = true;
  wake();
  if (const std::uint32_t ahead = steps_between(after(last_received_), flit.sequence); ahead != 0) {
    if (ahead < kWindow) ask_for_replay();
    return;
  }
  last_received_ = flit.sequence;
  awaits_replay_ = false;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) lanes_[lane].credit += flit.credits[lane];
  flit.unpack([this](Message& message) {
    world_.ledger.mark(message, switch_, now() - world_.parameters.pcs_delay);
    world_.ledger.mark(message, switch_, now());
    on_arrival(message);
  });
}

void LinkEnd::take_acknowledgement(const Flit& flit) {
  const std::size_t left = steps_between(flit.acknowledged, last_sent_);
  if (left < unacknowledged_.size()) {
    if (unacknowledged_.size() == kWindow) wake();
    timeouts_in_a_row_ = 0;
    restart_timer();
  }
  for (; left < unacknowledged_.size(); unacknowledged_.pop_front()) {
    if (replaying_ == unacknowledged_.begin()) ++replaying_;
  }
  if (flit.asks_for_replay != 0 && !unacknowledged_.empty()) start_replay();
}

// Once, since all that is on its way is out of sequence too. If that fails, the sender times out.
void LinkEnd::ask_for_replay() {
  if (std::exchange(awaits_replay_, true)) return;
  owes_replay_request_ = owes_acknowledgement_ = true;
  wake();
}

void LinkEnd::start_replay() {
  ++counts.replays;
  replaying_ = unacknowledged_.begin();
  restart_timer();
  wake();
}

void LinkEnd::restart_timer() {
  const Picoseconds trip = world_.parameters.flit_time() + world_.parameters.pcs_delay;
  deadline_ = now() + (kTripsToTimeOut * trip << std::min(timeouts_in_a_row_, kMostDoublings));
  if (deadline_ < alarm_) timer_.wake_at(alarm_ = deadline_);
}

void LinkEnd::check_timer() {
  alarm_ = UINT64_MAX;
  if (unacknowledged_.empty()) return;
  if (now() < deadline_) return timer_.wake_at(alarm_ = deadline_);
  ++counts.timeouts;
  ++timeouts_in_a_row_;
  start_replay();
}

}  // namespace ibscope::sim::pod
