#pragma once

#include <functional>

#include "analysis/management/exchanges.hpp"
#include "analysis/transport/connections.hpp"

namespace ibscope::analysis {

// Pairs MADs with their answers, and tells `connections` what the CM sets up.
class Management {
 public:
  // Gets a REQ's row with the REP or REJ that answers it.
  using Handshake =
      std::function<void(const Row& request, const Packet& answer, Connection& connection)>;

  Management(Context& context, Connections& connections, Handshake handshake)
      : context_(context),
        connections_(connections),
        handshake_(std::move(handshake)),
        exchanges_(context) {}

  // The packet must have a MAD.
  void add(const Packet& packet);
  void finish() { exchanges_.close_all(); }

 private:
  // In mads.cpp.
  void request(const Packet& packet, const RmppHeader& rmpp);
  void response(const Packet& packet, const RmppHeader& rmpp);
  void steer_transfer(const Packet& packet, const RmppHeader& rmpp);

  // In cm.cpp.
  bool communicate(const Packet& packet);
  void begin(const Packet& packet, std::uint16_t attribute);
  void reply(Exchange& exchange, const Packet& packet);
  void reject(Exchange& exchange, const Packet& packet);

  Context& context_;
  Connections& connections_;
  Handshake handshake_;
  Exchanges exchanges_;
};

}  // namespace ibscope::analysis
