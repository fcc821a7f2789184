#include "analysis/pairing/runs.hpp"

#include <algorithm>

#include "analysis/pairing/contest.hpp"
#include "analysis/pairing/restart.hpp"
#include "ibscope/protocol/constants.hpp"
#include "ibscope/protocol/roce.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

// Histories keep the entries of this generation and the one before. A generation is longer than
// the lookahead, so they reach back to before any packet that still waits.
constexpr std::size_t kGenerationEntries = 80'000;

void make_final(Run& run) {
  run.is_final = true;
  run.history = {};
}

void drop_unlisted(HostPair& hosts) {
  for (auto& side : hosts.unsettled)
    std::erase_if(side, [](const auto& run) { return run->is_final || !run->is_listed; });
}

void note_request(Run& run, const Packet& packet, const Progress& now) {
  if (!run.requests) run.requests = {packet.psn(), packet.digest(), 0, packet.psn()};
  Run::Requests& requests = *run.requests;
  const Psn psn = unwrap(packet.psn(), requests.next);
  requests.at = now;
  const bool is_retry = psn < requests.next && psn >= requests.next - kWidestJump;
  std::uint64_t& of_side = run.hosts->messages_sent_once[run.side];
  if (is_retry && psn <= requests.first) {
    requests.has_begun_again = true;
    of_side -= std::exchange(requests.messages_sent_once, 0);
  } else if (!is_retry && !requests.has_begun_again && packet.role.ends) {
    ++requests.messages_sent_once;
    ++of_side;
  }
  if (is_retry) return;
  if (packet.role.starts) requests.last_message = psn;
  requests.next = psn + 1;
  requests.slack = 0;
  if (packet.role.operation != Operation::kRead) return;
  requests.next = psn + packets_for(packet.dma_length().value_or(0), kLargestMtu);
  requests.slack = psn + most_packets_for(packet.dma_length(), kSmallestMtu) - requests.next;
}

void note_response(Run& run, const Packet& packet, std::uint64_t number) {
  if (!run.responses) run.responses = {number, packet.psn()};
  Run::Responses& responses = *run.responses;
  responses.highest = std::max(responses.highest, unwrap(packet.psn(), responses.highest));
  if (packet.has(Header::kAeth)) responses.msn = packet.read(kAethMsn);
}

bool has_sent(const Run& run, std::uint32_t wire_psn) {
  if (!run.requests) return false;
  const Psn psn = unwrap(wire_psn, run.requests->next);
  return psn >= std::max(run.requests->first, run.requests->next - kWidestJump) &&
         psn < run.requests->next + run.requests->slack;
}

}  // namespace

std::shared_ptr<Run>& Runs::place_for(const Packet& packet) {
  std::shared_ptr<Run>*& recent = recent_[packet.dst.qp.value_or(0) % recent_.size()];
  const Run* const run = recent != nullptr ? recent->get() : nullptr;
  if (run == nullptr || run->key.dst != packet.dst || run->key.src != packet.src.address ||
      run->key.service != packet.role.service)
    recent = &runs_[FlowKey::of(packet)];
  return *recent;
}

const std::shared_ptr<Run>& Runs::of(const Packet& packet, const Progress& now) {
  std::shared_ptr<Run>& run = place_for(packet);
  if (run && !run->ended_frame && packet.opcode.response &&
      responds_for_another_program(*run, packet, now))
    end(*run, now);
  if (!run || run->ended_frame) run = create(FlowKey::of(packet), now.frame);
  return run;
}

std::shared_ptr<Run> Runs::create(const FlowKey& key, std::uint64_t frame) {
  const auto [lower, higher] = std::minmax(key.src, key.dst.address);
  HostPair& hosts = hosts_[{lower, higher, key.service}];
  hosts.is_loopback = lower == higher;
  auto run = std::make_shared<Run>(Run{key, frame, &hosts, key.src != lower});
  if (const auto peer = context_.assignments.peer_of(key.dst); peer && peer->address == key.src)
    run->partner = Run::Partner{FlowKey{*peer, key.dst.address, key.service}};
  run->is_final = run->partner || !is_reliable(key.service);
  return run;
}

// A later program may have this QP number while its partner has a new one. Then the response comes
// after a pause, and answers nothing that the old partner waits for.
bool Runs::responds_for_another_program(Run& run, const Packet& response, const Progress& now) {
  if (!run.responses || now.now_ns - run.last.now_ns < Restart::kShortestPauseNs) return false;
  const Run::Responses before = *run.responses;
  const Psn psn = unwrap(response.psn(), before.highest);
  const Psn msn =
      response.has(Header::kAeth) ? unwrap(response.read(kAethMsn), before.msn) : before.msn;
  // The partner may be a mere guess so far, so what the responder itself shows comes first.
  const Psn ahead = psn - before.highest;
  if (!run.is_final && ahead > 0 && msn >= before.msn &&
      ahead <= (msn > before.msn ? kWidestJump : Restart::kLongestLoss))
    return false;
  const Run* const partner = partner_of(run, now);
  if (partner != nullptr && partner->requests && has_sent(*partner, response.psn()) &&
      (psn > before.highest || partner->requests->at.frame > run.last.frame))
    return false;
  if (msn < before.msn) return true;
  if (partner == nullptr || now.losses != run.last.losses) return false;
  const auto& others = run.hosts->unsettled[run.hosts->is_loopback ? 0 : run.side ^ 1];
  return std::ranges::any_of(others, [&](const auto& other) {
    return other->id > run.last.frame && has_sent(*other, response.psn());
  });
}

std::uint64_t Runs::add(const std::shared_ptr<Run>& run, const Packet& packet,
                        const Progress& now) {
  run->last = now;
  run->last_number = ++packets_;
  run->dir = packet.subject.record.dir;
  run->hosts->has_sent[run->side] = true;
  if (packet.is_copy) return packets_;
  packet.opcode.response ? note_response(*run, packet, packets_) : note_request(*run, packet, now);
  if (!run->is_final) remember(run, packet, now);
  return packets_;
}

void Runs::remember(const std::shared_ptr<Run>& run, const Packet& packet, const Progress& now) {
  if (!std::exchange(run->is_listed, true)) run->hosts->unsettled[run->side].push_back(run);
  const Record& record = packet.subject.record;
  if (record.carrier == Carrier::kRoceIpv4 || record.carrier == Carrier::kRoceIpv6) {
    run->udp_port = load_big<std::uint16_t>(
        &record.bytes[packet.subject.layout.offset(Header::kBth) - kUdpBytes]);
  }
  const std::size_t size = run->history.size();
  if (packet.opcode.response) {
    run->history.add_response(packet, now.now_ns - now.loss_ns);
  } else {
    run->history.add_request(packet, now);
  }
  generation_size_ += run->history.size() - size;
  if (generation_size_ >= kGenerationEntries) forget_old_history(now);
}

void Runs::forget_old_history(const Progress& now) {
  for (auto& [key, hosts] : hosts_) {
    for (const auto& side : hosts.unsettled) {
      for (const auto& run : side) {
        run->history.forget_before(generation_start_);
        const bool awaits_first_answer =
            !run->partner && !run->ended_frame && !run->history.requests.empty();
        run->is_listed = run->last.frame >= generation_start_.frame || awaits_first_answer;
      }
    }
    drop_unlisted(hosts);
  }
  generation_start_ = now;
  generation_size_ = 0;
}

void Runs::end(Run& run, const Progress& now) {
  if (Run* const partner = partner_of(run, now)) partner->ended_frame = now.frame;
  run.ended_frame = now.frame;
}

void Runs::name_partners(const FlowKey& out, const FlowKey& back, std::uint64_t frame) {
  for (const auto& [key, partner] : {std::pair{out, back}, {back, out}}) {
    std::shared_ptr<Run>& run = runs_[key];
    // While packets wait for a decision, the run may have got past the handshake already.
    if (!run || run->last.frame < frame) {
      if (run) run->ended_frame = frame;
      run = create(key, frame);
    }
    run->partner = Run::Partner{partner};
    run->rivals = nullptr;
    run->hosts->has_sent = {true, true};
    make_final(*run);
  }
}

void Runs::weigh(HostPair& hosts, const Progress& now, std::uint64_t silent_before) {
  hosts.weighed_at = packets_;
  drop_unlisted(hosts);
  hosts.stale_at = packets_;
  for (const auto& side : hosts.unsettled) {
    for (const auto& run : side) hosts.stale_at += 1 + run->history.size() / 4;
  }
  const auto is_mature = [this](const Run& run) {
    return !run.responses || run.ended_frame || run.responses->since + kLeastLookahead <= packets_;
  };
  for (const Contest& contest : Contest::among(hosts)) {
    for (const auto& [one, other, is_beyond_doubt] : contest.decide(context_, now)) {
      if (is_beyond_doubt ? is_mature(*one) && is_mature(*other)
                          : std::max(one->last_number, other->last_number) < silent_before) {
        make_final(*one);
        make_final(*other);
      }
    }
  }
  drop_unlisted(hosts);
}

Run* Runs::partner_of(Run& run, const Progress& now) {
  if (!run.is_final && packets_ >= run.hosts->stale_at) weigh(*run.hosts, now);
  if (!run.partner) return nullptr;
  const auto found = runs_.find(run.partner->key);
  Run* const partner = found != runs_.end() ? found->second.get() : nullptr;
  return partner != nullptr && (run.partner->id == 0 || run.partner->id == partner->id) ? partner
                                                                                        : nullptr;
}

void Runs::clear() {
  recent_ = {};
  runs_.clear();
  hosts_.clear();
}

}  // namespace ibscope::analysis
