#pragma once

#include <functional>
#include <map>

#include "analysis/context.hpp"
#include "analysis/pairing/runs.hpp"
#include "analysis/transport/flow.hpp"

namespace ibscope::analysis {

// Holds the flows, and joins them into connections as the CM, the user or their runs say.
class Connections {
 public:
  // `drain` closes a flow's messages before it goes.
  Connections(Context& context, Runs& runs, std::function<void(Flow&)> drain)
      : context_(context), runs_(runs), drain_(std::move(drain)) {}

  // Counts the packet, and pairs its flow if it can.
  Flow& flow_of(const Packet& packet, const std::shared_ptr<Run>& run);
  // Null if there is none.
  Flow* find(const FlowKey& key);
  // For one that the CM has set up between its `ends`. It ends those that had these QPs.
  std::shared_ptr<Connection> establish(const Connection& connection);
  // The one that `src` has with that QP, or null.
  Connection* between(const Address& src, const Endpoint& qp);
  // Gives out all connections, and forgets them.
  void retire_all();

 private:
  Flow& create(const FlowKey& key, std::uint64_t frame);
  void adopt_protocol(Connection& connection, const Endpoint& qp) const;
  void follow_partner(Flow& flow);
  static void pair(Flow& one, Flow& other, Connection::Origin origin);
  void part(Flow& one) const;
  void retire(Flow& flow);

  Context& context_;
  Runs& runs_;
  std::function<void(Flow&)> drain_;
  std::map<FlowKey, Flow> flows_;
};

}  // namespace ibscope::analysis
