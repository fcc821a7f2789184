#include "rdma/network/connections.hpp"

#include <fmt/core.h>

#include <bit>

#include "rdma/network/hca.hpp"
#include "rdma/network/queue_pair.hpp"

namespace ibscope::sim::network {
namespace {

using namespace protocol;
using Type = rdma::Event::Type;

constexpr std::uint8_t kCmTimeout = 12;
constexpr unsigned kCmRetries = 15;
constexpr std::uint8_t kServiceTimeout = 31;
constexpr std::size_t kMostClosed = 1024;
enum Reason : std::uint16_t { kGaveUp = 4, kInvalidService = 8, kConsumer = 28 };

}  // namespace

struct Connections::Asking final : rdma::Request {
  Asking(Connections& cm, std::uint32_t own_id, CmMessage message)
      : owner(cm), id(own_id), request(std::move(message)) {}

  // Null if the other side has given up.
  [[nodiscard]] Connection* connection() const {
    const auto found = owner.connections_.find(id);
    return found != owner.connections_.end() && found->second.state == State::kAsked
               ? &found->second
               : nullptr;
  }
  void reject() override {
    if (Connection* const asked = connection()) owner.reject(*asked, kConsumer);
  }

  Connections& owner;
  std::uint32_t id;
  CmMessage request;
};

struct Connections::Port final : rdma::Listener {
  Port(Connections& cm, std::uint16_t port) : owner(cm), number(port) {}
  ~Port() override { owner.listeners_.erase(number); }

  Connections& owner;
  std::uint16_t number;
};

Connections::Connection::Connection(Connections& owner, std::uint32_t own_id)
    : id(own_id), timer(owner.hca_.clock, [this, &owner] { owner.expire(*this); }) {}

std::unique_ptr<rdma::Listener> Connections::listen(rdma::Id id, std::uint16_t port) {
  if (!listeners_.emplace(port, id).second)
    throw rdma::Failure(rdma::kQualifierInUse, fmt::format("port {} is taken", port));
  return std::make_unique<Port>(*this, port);
}

Connections::Connection& Connections::add() {
  for (; closed_.size() > kMostClosed; closed_.pop_front()) {
    const auto old = connections_.extract(closed_.front());
    by_request_.erase({old.mapped().lid, old.mapped().other_id});
  }
  const std::uint32_t id = (std::uint32_t{hca_.lid} << 24) + ++last_id_;
  return connections_.try_emplace(id, *this, id).first->second;
}

CmMessage Connections::message(const Connection& connection, mad::Cm type) const {
  return {type,          hca_.lid,           connection.lid, connection.transaction,
          connection.id, connection.other_id};
}

void Connections::send(const CmMessage& message) { hca_.send(message.seal(psn_++)); }

void Connections::send(Connection& connection, const CmMessage& message, bool awaits_answer) {
  send(message);
  connection.last = message;
  connection.tries = 0;
  awaits_answer ? connection.timer.start(timeout_ns(kCmTimeout)) : connection.timer.stop();
}

void Connections::expire(Connection& connection) {
  if (!connection.last || connection.tries++ == kCmRetries)
    return close(connection,
                 connection.state == State::kClosing ? Type::kDisconnected : Type::kUnreachable);
  send(*connection.last);
  connection.timer.start(timeout_ns(kCmTimeout));
}

void Connections::connect(QueuePair& qp, std::uint16_t lid, std::uint16_t port,
                          const std::string& data) {
  Connection& connection = add();
  connection.lid = lid;
  connection.transaction = connection.id;
  connection.qp = &qp;
  by_qp_[&qp] = &connection;
  CmMessage request = message(connection, mad::kReq);
  request.set("req.serviceid", port).set("req.localcaguid", Hca::gid_of(hca_.lid) & UINT64_MAX);
  request.set("req.localqpn", qp.number).set("req.startpsn", qp.first_psn);
  request.set("req.responderres", rdma::kMostReads).set("req.initdepth", rdma::kMostReads);
  request.set("req.remoteresptout", kCmTimeout).set("req.localresptout", kCmTimeout);
  request.set("req.retrcount", qp.options.retries).set("req.rnrretrcount", qp.options.rnr_retries);
  request.set("req.maxcmretr", kCmRetries).set("req.pkey", 0xFFFF);
  request.set("req.pppmtu", std::countr_zero(qp.mtu / 128));
  request.set("req.prim_locallid", hca_.lid).set("req.prim_localgid", Hca::gid_of(hca_.lid));
  request.set("req.prim_remotelid", lid).set("req.prim_remotegid", Hca::gid_of(lid));
  request.set("req.prim_sl", qp.route.service_level).set("req.prim_subnetlocal", 1);
  request.set("req.prim_localacktout", qp.options.ack_timeout.value_or(Hca::kUsualAckTimeout));
  send(connection, request.set_text("req.private", data), true);
}

void Connections::take_request(const CmMessage& request) {
  const auto lid = static_cast<std::uint16_t>(request.headers().get(kLrhSlid));
  if (const auto known = by_request_.find({lid, request.own_id()}); known != by_request_.end()) {
    const Connection& connection = connections_.at(known->second);
    if (connection.state == State::kAsked)
      return send(message(connection, mad::kMra).set("mra.servicetimeout", kServiceTimeout));
    if (connection.last) send(*connection.last);
    return;
  }
  Connection& connection = add();
  connection.lid = lid;
  connection.other_id = request.own_id();
  connection.transaction = request.headers().get_wide(kMadTransactionid);
  connection.state = State::kAsked;
  by_request_[{lid, request.own_id()}] = connection.id;
  const auto listener = listeners_.find(static_cast<std::uint16_t>(request.get("req.serviceid")));
  if (listener == listeners_.end()) return reject(connection, kInvalidService);
  hca_.events.push_back({.type = Type::kRequest,
                         .id = listener->second,
                         .private_data = request.get_text("req.private"),
                         .peer = std::to_string(lid),
                         .request = std::make_shared<Asking>(*this, connection.id, request)});
}

void Connections::accept(QueuePair& qp, rdma::Request& request, const std::string& data) {
  const auto& asking = static_cast<Asking&>(request);
  Connection* const connection = asking.connection();
  if (connection == nullptr) return hca_.events.push_back({.type = Type::kBroken, .id = qp.id});
  connection->qp = &qp;
  connection->remote_qp = asking.request.get("req.localqpn");
  connection->state = State::kReplying;
  by_qp_[&qp] = connection;
  qp.route.service_level = static_cast<std::uint8_t>(asking.request.get("req.prim_sl"));
  qp.start(connection->lid, connection->remote_qp, asking.request.get("req.startpsn"),
           128U << asking.request.get("req.pppmtu"));
  CmMessage reply = message(*connection, mad::kRep);
  reply.set("rep.localqpn", qp.number).set("rep.startpsn", qp.first_psn);
  reply.set("rep.respres", rdma::kMostReads).set("rep.initdepth", rdma::kMostReads);
  reply.set("rep.rnrretrcount", qp.options.rnr_retries);
  reply.set("rep.localcaguid", Hca::gid_of(hca_.lid) & UINT64_MAX);
  send(*connection, reply.set_text("rep.private", data), true);
}

void Connections::take_reply(Connection& connection, const CmMessage& reply) {
  if (connection.state == State::kRequesting) {
    connection.other_id = reply.own_id();
    connection.remote_qp = reply.get("rep.localqpn");
    connection.qp->start(connection.lid, connection.remote_qp, reply.get("rep.startpsn"),
                         connection.qp->mtu);
    establish(connection, reply.get_text("rep.private"));
  }
  if (connection.state == State::kUp) send(connection, message(connection, mad::kRtu), false);
}

void Connections::establish(Connection& connection, std::string data) {
  connection.state = State::kUp;
  connection.timer.stop();
  hca_.events.push_back(
      {.type = Type::kEstablished, .id = connection.qp->id, .private_data = std::move(data)});
}

void Connections::heard_from(QueuePair& qp) {
  const auto found = by_qp_.find(&qp);
  if (found != by_qp_.end() && found->second->state == State::kReplying)
    establish(*found->second, "");
}

void Connections::reject(Connection& connection, std::uint16_t reason) {
  send(connection, message(connection, mad::kRej).set("rej.reason", reason), false);
  close(connection, std::nullopt);
}

void Connections::close(Connection& connection, std::optional<Type> why) {
  if (std::exchange(connection.state, State::kClosed) == State::kClosed) return;
  connection.timer.stop();
  closed_.push_back(connection.id);
  QueuePair* const qp = std::exchange(connection.qp, nullptr);
  if (qp == nullptr) return;
  by_qp_.erase(qp);
  qp->halt();
  if (why) hca_.events.push_back({.type = *why, .id = qp->id});
}

void Connections::disconnect(QueuePair& qp) {
  const auto found = by_qp_.find(&qp);
  if (found == by_qp_.end() || found->second->state == State::kClosing) return;
  Connection& connection = *found->second;
  if (connection.state != State::kUp) return reject(connection, kGaveUp);
  connection.state = State::kClosing;
  connection.transaction = std::uint64_t{1} << 32 | connection.id;
  send(connection, message(connection, mad::kDreq).set("req.remoteqpneecn", connection.remote_qp),
       true);
}

void Connections::forget(QueuePair& qp) {
  if (const auto entry = by_qp_.extract(&qp)) entry.mapped()->qp = nullptr;
}

void Connections::receive(const CmMessage& got) {
  const std::uint32_t type = got.headers().get(kMadAttributeid);
  const auto lid = static_cast<std::uint16_t>(got.headers().get(kLrhSlid));
  if (type == mad::kReq) return take_request(got);
  if (type == mad::kDreq) {
    send({mad::kDrep, hca_.lid, lid, got.headers().get_wide(kMadTransactionid), got.other_id(),
          got.own_id()});
  }
  // One who gives up before the reply knows only its own ID.
  const auto asked = by_request_.find({lid, got.own_id()});
  const auto found = connections_.find(asked != by_request_.end() ? asked->second : got.other_id());
  if (found == connections_.end()) return;
  Connection& connection = found->second;
  if (type == mad::kRep) {
    take_reply(connection, got);
  } else if (type == mad::kRtu) {
    if (connection.state == State::kReplying) establish(connection, "");
  } else if (type == mad::kMra) {
    if (connection.state == State::kRequesting) connection.timer.start(timeout_ns(kServiceTimeout));
  } else if (type == mad::kRej) {
    close(connection, got.get("rej.reason") == kConsumer ? Type::kRejected : Type::kNoListener);
  } else {
    close(connection, Type::kDisconnected);
  }
}

}  // namespace ibscope::sim::network
