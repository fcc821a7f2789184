#include <fmt/core.h>

#include "analysis/management/management.hpp"
#include "ibscope/protocol/attributes.hpp"
#include "ibscope/protocol/constants.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

// Every message starts with its sender's ID, and all but a request go on with the other side's.
std::uint32_t id_at(const Packet& packet, std::uint32_t word) {
  return static_cast<std::uint32_t>(
      read_bits(packet.payload(), 8 * info(Header::kMad).bytes + 32 * word, 32));
}

Exchange::Key key_of(std::uint16_t begun_by, const Endpoint& requester, std::uint32_t id) {
  return {id, std::uint32_t{begun_by} << 8 | mad::kCommunication, requester.address};
}

Connection connection_asked_for(const Row& row) {
  Connection connection{
      .id = row.first.frame(), .origin = Connection::Origin::kCm, .req = row.first.frame()};
  row.first.show([&](const Subject& req) {
    constexpr std::array kServices{Service::kRc, Service::kUc, Service::kRd, Service::kRc};
    const bool is_xrc = number_of("cm.req.ext_transport", req) == 1;
    connection.service =
        is_xrc ? Service::kXrc : kServices.at(number_of("cm.req.transpsvctype", req));
    connection.service_id = number_of("cm.req.serviceid", req);
    if (const auto code = number_of("cm.req.pppmtu", req); code >= 1 && code <= 5)
      connection.cm_mtu = 128U << code;
    // The path may use other LIDs of the same ports.
    const auto address = [&req](const char* field, const Endpoint& of_mad) {
      const std::uint64_t lid = number_of(field, req);
      return of_mad.address.type != Address::Type::kLid || lid == 0 || lid == kPermissiveLid
                 ? of_mad.address
                 : Address::lid(lid);
    };
    connection.ends[0].endpoint = {
        address("cm.req.prim_locallid", row.src),
        number_of(connection.service == Service::kRd ? "cm.req.localeecn" : "cm.req.localqpn",
                  req)};
    connection.ends[1].endpoint.address = address("cm.req.prim_remotelid", row.dst);
    return true;
  });
  return connection;
}

void keep_message(Exchange& exchange, const Packet& packet) {
  const Bytes mad =
      packet.payload().first(std::min<std::size_t>(packet.payload().size(), kMadPacketBytes));
  exchange.row.mads.emplace_back(mad.begin(), mad.end());
}

}  // namespace

// False for what is no message of the CM.
bool Management::communicate(const Packet& packet) {
  const auto attribute = static_cast<std::uint16_t>(packet.read(kMadAttributeid));
  const auto asked_by_receiver = [&](std::uint16_t begun_by, std::uint32_t word) {
    return exchanges_.find(key_of(begun_by, packet.dst, id_at(packet, word)));
  };
  const auto asked_by_sender = [&] {
    return exchanges_.find(key_of(mad::kReq, packet.src, id_at(packet, 0)));
  };
  Exchange* exchange = nullptr;
  switch (attribute) {
    case mad::kReq:
    case mad::kDreq:
    case mad::kSidrReq:
    case mad::kLap:
      begin(packet, attribute);
      return true;
    case mad::kRep:
      exchange = asked_by_receiver(mad::kReq, 1);
      break;
    case mad::kRtu:
      exchange = asked_by_sender();
      break;
    case mad::kMra:
    case mad::kRej:
      exchange = asked_by_receiver(mad::kReq, 1);
      if (exchange == nullptr) exchange = asked_by_sender();
      break;
    case mad::kDrep:
      exchange = asked_by_receiver(mad::kDreq, 1);
      break;
    case mad::kApr:
      exchange = asked_by_receiver(mad::kLap, 1);
      break;
    case mad::kSidrRep:
      exchange = asked_by_receiver(mad::kSidrReq, 0);
      break;
    default:
      return false;
  }
  if (exchange == nullptr) {
    exchange = &exchanges_.open_orphan(key_of(attribute, packet.src, 0), packet);
  } else if (attribute == mad::kMra || attribute == mad::kRep) {
    exchanges_.asked(*exchange, packet);
    if (attribute == mad::kRep) reply(*exchange, packet);
    return true;
  } else if (attribute == mad::kRej) {
    reject(*exchange, packet);
  } else if (attribute == mad::kRtu && exchange->connection) {
    exchange->connection->rtu = exchange->connection->last_frame = packet.frame();
  }
  keep_message(*exchange, packet);
  exchanges_.answered(*exchange, packet);
  exchanges_.close(*exchange);
  return true;
}

void Management::begin(const Packet& packet, std::uint16_t attribute) {
  const Exchange::Key key = key_of(attribute, packet.src, id_at(packet, 0));
  if (Exchange* const known = exchanges_.find(key)) return exchanges_.asked_again(*known, packet);
  Exchange& exchange = exchanges_.open(key, packet);
  exchange.lacks = "unanswered";
  keep_message(exchange, packet);
  if (attribute != mad::kDreq) return;
  const Endpoint qp{packet.dst.address, number_of("cm.req.remoteqpneecn", packet.subject)};
  if (Connection* const connection = connections_.between(packet.src.address, qp)) {
    if (connection->dreq == 0) connection->dreq = packet.frame();
    connection->last_frame = packet.frame();
    exchange.row.connection = connection->id;
  }
}

void Management::reply(Exchange& exchange, const Packet& packet) {
  if (exchange.connection)
    return exchange.row.add_retry({.frame = packet.frame(), .time_ns = packet.time_ns()});
  Connection connection = connection_asked_for(exchange.row);
  connection.rep = connection.last_frame = packet.frame();
  connection.ends[1].endpoint.qp = number_of(
      connection.service == Service::kRd ? "cm.rep.localeecn" : "cm.rep.localqpn", packet.subject);
  // Where the capture has cut a QP's number off, the packets have to show the pair.
  const bool names_qps = connection.ends[0].endpoint.qp != 0 && connection.ends[1].endpoint.qp != 0;
  exchange.connection =
      names_qps ? connections_.establish(connection) : std::make_shared<Connection>(connection);
  exchange.row.connection = connection.id;
  keep_message(exchange, packet);
  // The first request on the connection does as well as an RTU.
  exchanges_.answered(exchange, packet);
  exchange.lacks = "no RTU";
  exchange.answer_is_optional = true;
  handshake_(exchange.row, packet, *exchange.connection);
}

void Management::reject(Exchange& exchange, const Packet& packet) {
  exchange.row.status =
      fmt::format("rejected with reason {}", number_of("cm.rej.reason", packet.subject));
  Connection refused = connection_asked_for(exchange.row);
  Connection& connection = exchange.connection ? *exchange.connection : refused;
  connection.rej = connection.last_frame = packet.frame();
  exchange.row.connection = connection.id;
  if (exchange.connection) return;
  handshake_(exchange.row, packet, refused);
  context_.listener.connection(refused);
}

}  // namespace ibscope::analysis
