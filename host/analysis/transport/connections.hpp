#pragma once

#include <deque>
#include <functional>
#include <map>
#include <tuple>

#include "analysis/context.hpp"
#include "analysis/transport/flow.hpp"

namespace ibscope::analysis {

// A packet names only the QP that it goes to. This finds out which two QPs belong together.
class Connections {
 public:
  // `drain` closes a flow's messages before it goes.
  Connections(Context& context, std::function<void(Flow&)> drain)
      : context_(context), drain_(std::move(drain)) {}

  // Counts the packet, and pairs its flow if it can.
  Flow& flow_of(const Packet& packet);
  // For one that the CM has set up between its `ends`. It ends those that had these QPs.
  std::shared_ptr<Connection> establish(const Connection& connection);
  // The one that `src` has with that QP, or null.
  Connection* between(const Address& src, const Endpoint& qp);
  // Gives out all connections, and forgets them.
  void retire_all();

 private:
  // Requester, responder, PSN, frame.
  using Request = std::tuple<Address, Address, std::uint32_t, std::uint64_t>;

  void make_room();
  Flow& create(const Flow::Key& key, std::uint64_t frame);
  void adopt_protocol(Connection& connection, const Endpoint& qp) const;
  static void pair(Flow& one, Flow& other, Connection::Origin origin);
  void infer(Flow& responder, const Packet& response);
  void retire(Flow& flow);

  Context& context_;
  std::function<void(Flow&)> drain_;
  std::map<Flow::Key, Flow> flows_;
  std::map<Request, Flow::Key> unpaired_requests_;
  std::deque<Request> oldest_requests_;
};

}  // namespace ibscope::analysis
