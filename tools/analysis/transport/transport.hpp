#pragma once

#include <functional>

#include "analysis/transport/connections.hpp"
#include "analysis/transport/messages.hpp"

namespace ibscope::analysis {

// Follows the PSNs of each flow, and groups packets into messages.
class Transport {
 public:
  // Gets each message as soon as all its data has passed. It may set the row's `decoded`.
  using Deliver = std::function<void(Row& row, Bytes data, const Message* message)>;

  Transport(Context& context, Runs& runs, Deliver deliver)
      : context_(context),
        deliver_(std::move(deliver)),
        messages_(context),
        connections_(context, runs, [this](Flow& flow) { messages_.close_all(flow); }) {}

  // The run is null for a datagram and for an unknown opcode.
  void add(const Packet& packet, const std::shared_ptr<Run>& run);
  void finish() { connections_.retire_all(); }

  Connections& connections() { return connections_; }

 private:
  // In requests.cpp.
  void request(Flow& flow, const Packet& packet);
  void pass_over(const Packet& packet);
  Psn follow_psn(Flow& flow, const Packet& packet);
  void check_opcode(const Flow& flow, Psn psn, const Packet& packet);
  Message& extend(Flow& flow, Psn psn, const Packet& packet);
  static void start(Message& message, const Packet& packet);
  void grown(Message& message);
  static void fit_read(Message& message);

  // In responses.cpp.
  void response(Flow& back, const Packet& packet);
  bool acknowledge(Flow& flow, Psn below, const Packet& packet);
  void answer(Message& message, const Packet& packet);
  void fetched(Message& message, Psn psn, const Packet& packet);
  void refusal(Flow& flow, Psn psn, const Packet& packet);
  void read_response(Message& message, Psn psn, const Packet& packet);
  [[nodiscard]] bool may_answer_earlier_request(const Flow& back, Psn psn) const;
  void check_psn_after_read(Message& read);
  void orphan(Flow& back, const Packet& packet);

  // Whether a response that fits no request is the link's fault, and not the capture's.
  [[nodiscard]] bool can_judge(const Packet& response) const {
    const Omissions& omissions = context_.outcome.omissions;
    return !response.is_copy && omissions.order.empty() && omissions.data_packets.empty();
  }

  void datagram(const Packet& packet);
  void check_size(Connection& connection, const Packet& packet);
  void take_payload(Message& message, const Packet& packet);
  void deliver(Message& message);

  Context& context_;
  Deliver deliver_;
  Messages messages_;
  Connections connections_;
};

}  // namespace ibscope::analysis
