#include "analysis/transport/connections.hpp"

#include <fmt/core.h>

#include "analysis/pairing/contest.hpp"

namespace ibscope::analysis {
namespace {

using Origin = Connection::Origin;

bool is_named(const Connection& connection) {
  return connection.origin == Origin::kCm || connection.origin == Origin::kUser;
}

}  // namespace

Flow& Connections::flow_of(const Packet& packet, const std::shared_ptr<Run>& run) {
  if (run->flow == nullptr) {
    if (Flow* const older = find(run->key); older != nullptr && older->run) retire(*older);
    run->flow = &create(run->key, packet.frame());
    run->flow->run = run;
  }
  Flow& flow = *run->flow;
  if (!is_named(*flow.connection)) follow_partner(flow);
  if (!packet.is_copy && context_.counts(packet.frame())) {
    ++flow.sent.packets;
    flow.sent.bytes += packet.subject.record.original_length;
  }
  flow.connection->last_frame = packet.frame();
  return flow;
}

Flow* Connections::find(const FlowKey& key) {
  const auto found = flows_.find(key);
  return found != flows_.end() ? &found->second : nullptr;
}

void Connections::follow_partner(Flow& flow) {
  const std::optional<Run::Partner>& partner = flow.run->partner;
  if (flow.peer != nullptr) {
    if (partner && flow.peer->run->id == partner->id) return;
    part(flow);
  }
  if (!partner) return;
  if (partner->id == 0) {
    Flow& back = create(partner->key, context_.frame);
    if (back.peer == nullptr && &back != &flow && context_.assignments.peer_of(flow.key.dst))
      pair(flow, back, Origin::kUser);
    return;
  }
  // Its first packet may be yet to come.
  Flow* const back = find(partner->key);
  if (back == nullptr || !back->run || back->run->id != partner->id || is_named(*back->connection))
    return;
  if (back->peer != nullptr) part(*back);
  pair(flow, *back, Origin::kInferred);
}

Flow& Connections::create(const FlowKey& key, std::uint64_t frame) {
  Flow& flow = flows_[key];
  if (flow.connection) return flow;
  flow.key = key;
  flow.first_frame = frame;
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

// What is under way may have been answered by the wrong peer, so nothing is held against it.
void Connections::part(Flow& one) const {
  const Connection both = *one.connection;
  for (Flow* const flow : {one.peer, &one}) {
    flow->connection = std::make_shared<Connection>(both);
    flow->connection->id = flow->first_frame;
    flow->connection->origin = Origin::kUnpaired;
    flow->peer = nullptr;
    flow->began = true;
    flow->parted_frame = context_.frame;
    flow->losses.reset();
  }
}

std::shared_ptr<Connection> Connections::establish(const Connection& connection) {
  const auto& [active, passive] = connection.ends;
  const FlowKey out{passive.endpoint, active.endpoint.address, connection.service};
  const FlowKey back{active.endpoint, passive.endpoint.address, connection.service};
  for (const FlowKey& key : {out, back}) {
    if (Flow* const older = find(key)) retire(*older);
  }
  runs_.name_partners(out, back, context_.frame);
  Flow& first = create(out, connection.id);
  if (out != back) pair(first, create(back, connection.id), Origin::kCm);
  *first.connection = connection;
  for (const FlowKey& key : {back, out}) adopt_protocol(*first.connection, key.dst);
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
  connection.ends[0].endpoint = {first.key.src,
                                 second != nullptr ? second->key.dst.qp : std::nullopt};
  if (first.is_open() && !is_named(connection)) {
    if (second != nullptr) connection.origin = Origin::kGuessed;
    context_.notice(
        first.run->rivals->runs.empty()
            ? fmt::format("more than {} QPs of one host have the same PSNs, so they are not paired",
                          Contest::kMostRivals)
            : "the packets leave open which of some QPs belong together, so their messages have no "
              "latency; 'ibscope report connections' lists them, and 'ibscope assign' pairs them");
  }
  connection.ends[1].endpoint = first.key.dst;
  context_.listener.connection(connection);
  for (const Flow* const gone : {second, &first}) {
    if (gone == nullptr) continue;
    if (gone->run) gone->run->flow = nullptr;
    flows_.erase(FlowKey(gone->key));
  }
}

void Connections::retire_all() {
  while (!flows_.empty()) retire(flows_.begin()->second);
}

}  // namespace ibscope::analysis
