#include "analysis/transport/connections.hpp"

#include <fmt/core.h>

namespace ibscope::analysis {
namespace {

using Origin = Connection::Origin;

constexpr std::size_t kMostFlows = 50'000;
constexpr std::size_t kMostUnpairedRequests = 30'000;

}  // namespace

Flow& Connections::flow_of(const Packet& packet) {
  const Flow::Key key{packet.dst, packet.src.address, packet.role.service};
  const auto found = flows_.find(key);
  if (found == flows_.end()) make_room();
  Flow& flow = found != flows_.end() ? found->second : create(key, packet.frame());
  if (flow.peer == nullptr) {
    if (const auto peer = context_.assignments.peer_of(key.dst); peer && peer->address == key.src) {
      Flow& back = create({*peer, key.dst.address, key.service}, packet.frame());
      if (back.peer == nullptr && &back != &flow) pair(flow, back, Origin::kUser);
    } else if (packet.opcode.response) {
      infer(flow, packet);
    } else if (is_reliable(key.service)) {
      oldest_requests_.emplace_back(key.src, key.dst.address, packet.read(protocol::kBthPsn),
                                    packet.frame());
      unpaired_requests_.emplace(oldest_requests_.back(), key);
      if (oldest_requests_.size() > kMostUnpairedRequests) {
        unpaired_requests_.erase(oldest_requests_.front());
        oldest_requests_.pop_front();
      }
    }
  }
  ++flow.sent.packets;
  flow.sent.bytes += packet.subject.record.original_length;
  flow.connection->last_frame = packet.frame();
  return flow;
}

void Connections::make_room() {
  if (flows_.size() < kMostFlows) return;
  context_.notice(
      fmt::format("more than {} QPs are in use: each time, connections were found anew, and "
                  "messages under way then are incomplete",
                  kMostFlows));
  ++context_.gaps;
  retire_all();
}

Flow& Connections::create(const Flow::Key& key, std::uint64_t frame) {
  Flow& flow = flows_[key];
  if (flow.connection) return flow;
  flow.key = key;
  flow.connection = std::make_shared<Connection>(Connection{.id = frame, .service = key.service});
  adopt_protocol(*flow.connection, key.dst);
  return flow;
}

void Connections::adopt_protocol(Connection& connection, const Endpoint& qp) const {
  if (const Assignments::Entry* const entry = context_.assignments.protocol_of(qp)) {
    connection.protocol = entry->protocol;
    connection.decoder = &entry->decoder;
  }
}

void Connections::pair(Flow& one, Flow& other, Origin origin) {
  one.began = one.connection->id <= other.connection->id;
  other.began = !one.began;
  const std::shared_ptr<Connection> kept = (one.began ? one : other).connection;
  const Connection& later = *(one.began ? other : one).connection;
  kept->origin = origin;
  if (kept->mtu == 0) kept->mtu = later.mtu;
  if (kept->decoder == nullptr && later.protocol != Protocol::kUnknown) {
    kept->protocol = later.protocol;
    kept->decoder = later.decoder;
  }
  one.connection = other.connection = kept;
  one.peer = &other;
  other.peer = &one;
}

// A response carries its request's PSN. A NAK may ask for one that never came, so try its
// neighbours.
void Connections::infer(Flow& responder, const Packet& response) {
  const Psn psn = response.read(protocol::kBthPsn);
  const bool is_nak = response.read(protocol::kAethSyndromeOpcode) == kNak;
  for (const Psn wanted : {psn, psn + 1, psn - 1}) {
    const auto request = [&](std::uint64_t frame) {
      return Request{response.dst.address, response.src.address,
                     static_cast<std::uint32_t>(wrapped(wanted)), frame};
    };
    Flow* oldest = nullptr;
    bool is_guess = false;
    const auto end = unpaired_requests_.upper_bound(request(UINT64_MAX));
    for (auto it = unpaired_requests_.lower_bound(request(0)); it != end && !is_guess;) {
      const auto found = flows_.find(it->second);
      Flow* const flow = found == flows_.end() ? nullptr : &found->second;
      if (flow == nullptr || flow->peer != nullptr || flow == oldest || flow == &responder ||
          flow->key.service != responder.key.service) {
        it = unpaired_requests_.erase(it);
        continue;
      }
      is_guess = oldest != nullptr;
      if (!is_guess) oldest = flow;
      ++it;
    }
    if (oldest != nullptr)
      return pair(*oldest, responder, is_guess ? Origin::kGuessed : Origin::kInferred);
    if (!is_nak) return;
  }
}

std::shared_ptr<Connection> Connections::establish(const Connection& connection) {
  make_room();
  const auto& [active, passive] = connection.ends;
  const Flow::Key out{passive.endpoint, active.endpoint.address, connection.service};
  const Flow::Key back{active.endpoint, passive.endpoint.address, connection.service};
  for (const Flow::Key& key : {out, back}) {
    if (const auto found = flows_.find(key); found != flows_.end()) retire(found->second);
  }
  Flow& first = create(out, connection.id);
  if (out != back) pair(first, create(back, connection.id), Origin::kCm);
  *first.connection = connection;
  for (const Flow::Key& key : {back, out}) adopt_protocol(*first.connection, key.dst);
  return first.connection;
}

Connection* Connections::between(const Address& src, const Endpoint& qp) {
  const auto found = flows_.lower_bound({qp, src, Service::kRc});
  return found != flows_.end() && found->first.dst == qp && found->first.src == src
             ? found->second.connection.get()
             : nullptr;
}

void Connections::retire(Flow& flow) {
  Flow& first = flow.began ? flow : *flow.peer;
  Flow* const second = first.peer;
  drain_(first);
  if (second != nullptr) drain_(*second);
  Connection connection = *first.connection;
  connection.ends = {first.sent, second != nullptr ? second->sent : Connection::End()};
  connection.ends[0].endpoint = first.src();
  connection.ends[1].endpoint = first.key.dst;
  context_.listener.connection(connection);
  if (second != nullptr) flows_.erase(Flow::Key(second->key));
  flows_.erase(Flow::Key(first.key));
}

void Connections::retire_all() {
  while (!flows_.empty()) retire(flows_.begin()->second);
  unpaired_requests_.clear();
  oldest_requests_.clear();
}

}  // namespace ibscope::analysis
