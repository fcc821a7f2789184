#include "analysis/transport/transport.hpp"

#include <fmt/core.h>

#include "analysis/management/mad_text.hpp"
#include "analysis/storage/srp_units.hpp"

namespace ibscope::analysis {
namespace {

// Enough to tell what an unknown protocol is.
constexpr std::size_t kPeekedBytes = 96;

}  // namespace

void Transport::add(const Packet& packet, const std::shared_ptr<Run>& run) {
  if (packet.role.operation == Operation::kUnknown) {
    pass_over(packet);
  } else if (packet.role.service == Service::kUd) {
    datagram(packet);
  } else {
    Flow& flow = connections_.flow_of(packet, run);
    if (!packet.is_copy) check_size(*flow.connection, packet);
    packet.opcode.response ? response(flow, packet) : request(flow, packet);
  }
  messages_.expire();
}

void Transport::datagram(const Packet& packet) {
  if (!context_.wants(Level::kTransport) || packet.is_copy) return;
  Row row = context_.open(Level::kTransport, packet);
  row.operation = name_in(kOperationNames, Operation::kSend);
  row.bytes = packet.subject.layout.payload_bytes();
  if (context_.options.describe) {
    row.detail = TextBuffer().add("ud psn ", packet.psn()).view();
    if (packet.has(protocol::Header::kMad)) {
      row.decoded = mad_title(packet.payload());
    } else {
      deliver_(row, packet.payload(), nullptr);
    }
  }
  context_.close(std::move(row));
}

// Every packet of a message but its last carries one MTU.
void Transport::check_size(Connection& connection, const Packet& packet) {
  const std::uint32_t bytes = packet.subject.layout.payload_bytes();
  if (!packet.opcode.payload) {
    if (bytes != 0)
      context_.find(
          Rule::kLength, packet,
          fmt::format("{} has {} bytes of payload, and may have none", packet.opcode.name, bytes));
  } else if (packet.role.operation == Operation::kAtomicWrite && bytes != sizeof(std::uint64_t)) {
    context_.find(Rule::kLength, packet,
                  fmt::format("{} has {} bytes of payload, not 8", packet.opcode.name, bytes));
  } else if (!packet.role.ends && connection.mtu == 0) {
    connection.mtu = bytes;
  } else if (packet.role.ends ? connection.mtu != 0 && bytes > connection.mtu
                              : bytes != connection.mtu) {
    context_.find(Rule::kLength, packet,
                  fmt::format("{} has {} bytes of payload, where the MTU is {}", packet.opcode.name,
                              bytes, connection.mtu));
  }
}

void Transport::take_payload(Message& message, const Packet& packet) {
  Protocol& protocol = message.flow->connection->protocol;
  const Bytes payload = packet.payload();
  const bool opens_send = message.operation == Operation::kSend && packet.role.starts;
  if (protocol == Protocol::kUnknown && opens_send && srp::looks_like_command(payload))
    protocol = Protocol::kSrp;
  if (protocol != Protocol::kUnknown && protocol != Protocol::kNone) {
    messages_.keep_data(message, payload);
  } else if (opens_send && context_.options.describe) {
    messages_.keep_data(message, payload.first(std::min(payload.size(), kPeekedBytes)));
  }
  message.bytes += packet.subject.layout.payload_bytes();
}

void Transport::deliver(Message& message) {
  const bool has_length =
      message.operation == Operation::kWrite || message.operation == Operation::kRead;
  if (has_length && message.dma_length && message.bytes != *message.dma_length &&
      (message.operation == Operation::kWrite || message.has_sure_peer())) {
    context_.find(Rule::kLength, message.row,
                  fmt::format("the {} has {} bytes, and its RETH says {}",
                              name_in(kOperationNames, message.operation), message.bytes,
                              *message.dma_length));
  }
  Row& row = message.row;
  message.name_operation();
  row.src = message.flow->src();
  row.dst = message.flow->key.dst;
  row.connection = message.flow->connection->id;
  row.bytes = message.bytes;
  deliver_(row, message.data, &message);
  messages_.drop_data(message);
}

}  // namespace ibscope::analysis
