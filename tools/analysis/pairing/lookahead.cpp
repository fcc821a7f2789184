#include "analysis/pairing/lookahead.hpp"

#include <algorithm>

#include "analysis/storage/srp_units.hpp"

namespace ibscope::analysis {
namespace {

using protocol::Header;

constexpr std::size_t kMostHeldBytes = 32 << 20;

// A request needs no partner until one is in sight.
bool is_decided(const Run& run, const Packet& packet, std::uint64_t number) {
  return run.is_final || (!packet.opcode.response && !run.partner) ||
         number <= run.hosts->decided_to;
}

Record with_bytes(Record record, Bytes bytes) {
  record.bytes = bytes;
  record.codes = {};
  return record;
}

}  // namespace

Lookahead::Held::Held(const Packet& original, const Progress& now, std::size_t kept_bytes)
    : bytes(original.subject.record.bytes.begin(),
            original.subject.record.bytes.begin() + static_cast<std::ptrdiff_t>(kept_bytes)),
      comment(original.subject.comment),
      record(with_bytes(original.subject.record, bytes)),
      subject(record),
      packet(subject, original.opcode, original.role),
      at(now) {
  subject.frame = original.subject.frame;
  subject.first_frame_ns = original.subject.first_frame_ns;
  subject.previous_frame_ns = original.subject.previous_frame_ns;
  subject.comment = comment;
  packet.src = original.src;
  packet.dst = original.dst;
  packet.is_copy = original.is_copy;
  packet.may_be_copy = original.may_be_copy;
}

bool Lookahead::has_run(const Packet& packet) const {
  return packet.role.service != Service::kUd && packet.role.operation != Operation::kUnknown &&
         (context_.options.levels & kTransportLevels) != 0;
}

void Lookahead::add(const Packet& packet, const Progress& now) {
  now_ = now;
  if (!reads_payloads_) reads_payloads_ = context_.assignments.names_protocols();
  if (packet.role.operation == Operation::kSend && packet.role.starts && !*reads_payloads_)
    reads_payloads_ = srp::looks_like_command(packet.payload());
  if (held_.empty() && !packet.may_be_copy) {
    if (!has_run(packet)) return release_(packet, now, nullptr);
    const std::shared_ptr<Run>& run = runs_.of(packet, now);
    if (packet.opcode.response || !Restart::is_possible(*run, packet, now)) {
      const std::uint64_t number = runs_.add(run, packet, now);
      if (is_decided(*run, packet, number)) return release_(packet, now, run);
      Held& held = hold(packet, now);
      held.run = run;
      held.number = number;
      with_run_ = 1;
      return;
    }
  }
  hold(packet, now);
  advance(false);
}

void Lookahead::flush(const Progress& now) {
  now_ = now;
  advance(true);
}

Lookahead::Held& Lookahead::hold(const Packet& packet, const Progress& now) {
  const protocol::Subject& subject = packet.subject;
  std::size_t kept = subject.record.bytes.size();
  if (reads_payloads_ == false)
    kept = std::min(kept, subject.layout.offset(Header::kPayload) + SavedPacket::kPayloadBytes);
  Held& held = held_.emplace_back(packet, now, kept);
  held_bytes_ += held.size();
  return held;
}

void Lookahead::advance(bool is_flush) {
  for (;;) {
    const bool is_full = held_bytes_ > kMostHeldBytes;
    while (with_run_ < held_.size() &&
           find_run(held_[with_run_], is_flush || (is_full && with_run_ == 0)))
      ++with_run_;
    if (with_run_ == 0) return;
    const Held& first = held_.front();
    if (first.run && !is_decided(*first.run, first.packet, first.number)) {
      weigh(first, is_flush, is_full);
      if (!is_decided(*first.run, first.packet, first.number)) return;
    }
    release_(first.packet, first.at, first.run);
    held_bytes_ -= first.size();
    held_.pop_front();
    --with_run_;
  }
}

// False if it has to wait for more packets.
bool Lookahead::find_run(Held& held, bool cannot_wait) {
  Packet& packet = held.packet;
  if (packet.may_be_copy) {
    if (!cannot_wait && !copies_.have_shown()) return false;
    packet.may_be_copy = false;
    packet.is_copy = copies_.are_usual();
  }
  if (!has_run(packet)) return true;
  held.run = runs_.of(packet, held.at);
  if (!packet.opcode.response && Restart::is_possible(*held.run, packet, held.at)) {
    if (!restart_) {
      restart_.emplace(*held.run, runs_.partner_of(*held.run, held.at), packet, held.at);
      heard_ = 0;
    }
    const auto is_restart =
        hear_restart(*restart_, cannot_wait || !is_reliable(packet.role.service));
    if (!is_restart) return false;
    restart_.reset();
    if (*is_restart) {
      runs_.end(*held.run, held.at);
      held.run = runs_.of(packet, held.at);
    }
  }
  held.number = runs_.add(held.run, packet, held.at);
  return true;
}

std::optional<bool> Lookahead::hear_restart(Restart& restart, bool cannot_wait) {
  for (; with_run_ + 1 + heard_ < held_.size() && heard_ < Runs::kLeastLookahead; ++heard_) {
    const Packet& later = held_[with_run_ + 1 + heard_].packet;
    if (!has_run(later)) continue;
    const bool is_stranger = later.opcode.response && !runs_.knows(FlowKey::of(later));
    if (const auto verdict = restart.hear(later, is_stranger)) return verdict;
  }
  if (cannot_wait || heard_ == Runs::kLeastLookahead) return restart.verdict_without_msn();
  return std::nullopt;
}

// Looks at the evidence each time that it has grown by a third. When no more can be held, the
// likeliest pairs have to do for three quarters of it, and are weighed again before the rest goes.
void Lookahead::weigh(const Held& first, bool is_flush, bool is_full) {
  HostPair& hosts = *first.run->hosts;
  const std::uint64_t ahead = runs_.packets() - first.number;
  const Progress& now = with_run_ < held_.size() ? held_[with_run_ - 1].at : now_;
  if (is_flush || is_full) {
    runs_.weigh(hosts, now, first.number);
    hosts.decided_to = first.number + (is_flush ? ahead : ahead / 4 * 3);
  } else if (ahead >= Runs::kLeastLookahead && 4 * (runs_.packets() - hosts.weighed_at) >= ahead) {
    runs_.weigh(hosts, now);
  }
}

}  // namespace ibscope::analysis
