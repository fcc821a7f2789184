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

  Transport(Context& context, Deliver deliver)
      : context_(context),
        deliver_(std::move(deliver)),
        messages_(context),
        connections_(context, [this](Flow& flow) { messages_.close_all(flow); }) {}

  void add(const Packet& packet);
  void finish() { connections_.retire_all(); }

  Connections& connections() { return connections_; }

 private:
  // In requests.cpp.
  void request(Flow& flow, const Packet& packet);
  Psn follow_psn(Flow& flow, const Packet& packet);
  void check_opcode(const Flow& flow, const Packet& packet);
  Message& extend(Flow& flow, Psn psn, const Packet& packet);
  static void start(Message& message, const Packet& packet);
  void grown(Message& message);
  static void fit_read(Message& message);

  // In responses.cpp.
  void response(Flow& back, const Packet& packet);
  bool acknowledge(Flow& flow, Psn below, const Packet& packet);
  void answer(Message& message, const Packet& packet);
  void refusal(Flow& flow, Psn psn, const Packet& packet);
  void read_response(Message& message, Psn psn, const Packet& packet);
  void orphan(Flow& back, const Packet& packet);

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
