#pragma once

#include <deque>
#include <map>

#include "rdma/backend.hpp"
#include "rdma/network/cm_message.hpp"

namespace ibscope::sim::network {

class Hca;
class QueuePair;

// An adapter's communication manager.
class Connections {
 public:
  explicit Connections(Hca& hca) : hca_(hca) {}

  std::unique_ptr<rdma::Listener> listen(rdma::Id id, std::uint16_t port);
  void connect(QueuePair& qp, std::uint16_t lid, std::uint16_t port, const std::string& data);
  void accept(QueuePair& qp, rdma::Request& request, const std::string& data);
  void disconnect(QueuePair& qp);
  void forget(QueuePair& qp);
  // A packet on the connection does as well as an RTU.
  void heard_from(QueuePair& qp);

  void receive(const CmMessage& got);

 private:
  enum class State : std::uint8_t { kRequesting, kAsked, kReplying, kUp, kClosing, kClosed };
  struct Connection {
    Connection(Connections& owner, std::uint32_t own_id);

    std::uint32_t id;
    std::uint32_t other_id = 0;
    std::uint16_t lid = 0;
    std::uint64_t transaction = 0;
    State state = State::kRequesting;
    QueuePair* qp = nullptr;
    std::uint32_t remote_qp = 0;
    std::optional<CmMessage> last;  // To send again
    unsigned tries = 0;
    Timer timer;
  };
  struct Asking;
  struct Port;

  Connection& add();
  [[nodiscard]] CmMessage message(const Connection& connection, protocol::mad::Cm type) const;
  void send(Connection& connection, const CmMessage& message, bool awaits_answer);
  void send(const CmMessage& message);
  void expire(Connection& connection);
  void reject(Connection& connection, std::uint16_t reason);
  void close(Connection& connection, std::optional<rdma::Event::Type> why);
  void establish(Connection& connection, std::string data);
  void take_request(const CmMessage& request);
  void take_reply(Connection& connection, const CmMessage& reply);

  Hca& hca_;
  std::map<std::uint16_t, rdma::Id> listeners_;
  std::map<std::uint32_t, Connection> connections_;
  std::map<const QueuePair*, Connection*> by_qp_;
  std::map<std::pair<std::uint16_t, std::uint32_t>, std::uint32_t> by_request_;
  std::deque<std::uint32_t> closed_;  // Kept for a while, to answer what comes again
  std::uint32_t last_id_ = 0;
  Psn psn_ = 0;
};

}  // namespace ibscope::sim::network
