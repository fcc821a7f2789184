#include <fmt/core.h>

#include "analysis/management/mad_text.hpp"
#include "analysis/management/management.hpp"
#include "ibscope/protocol/attributes.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

// While a subnet is being set up, an SMP's LIDs say nothing about who asked.
Exchange::Key key_of(const Packet& packet, const Endpoint& requester) {
  const std::uint32_t management_class = packet.read(kMadMgmtclass);
  const bool is_smp = management_class == mad::kSubnet || management_class == mad::kDirected;
  const auto id = load_big<std::uint64_t>(&packet.payload()[kMadTransactionid.bit / 8]);
  return {static_cast<std::uint32_t>(id), management_class, is_smp ? Address() : requester.address,
          static_cast<std::uint32_t>(id >> 32)};
}

}  // namespace

void Management::add(const Packet& packet) {
  const Bytes mad = packet.payload();
  if (packet.subject.layout.payload_bytes() != kMadPacketBytes) {
    context_.find(Rule::kLength, packet,
                  fmt::format("a MAD of {} bytes, not {}", packet.subject.layout.payload_bytes(),
                              kMadPacketBytes));
  }
  if (mad.size() < info(Header::kMad).bytes) return;
  const std::uint32_t method = packet.read(kMadMethod);
  if (packet.read(kMadMgmtclass) == mad::kCommunication && method == mad::kSend &&
      communicate(packet))
    return;
  const RmppHeader rmpp = RmppHeader::of(mad);
  if (rmpp.type > RmppHeader::kData) {
    steer_transfer(packet, rmpp);
  } else if ((method & mad::kResponse) != 0 || method == mad::kTrapRepress) {
    response(packet, rmpp);
  } else {
    request(packet, rmpp);
  }
}

void Management::request(const Packet& packet, const RmppHeader& rmpp) {
  const Exchange::Key key = key_of(packet, packet.src);
  const std::uint32_t method = packet.read(kMadMethod);
  const auto is_same = [&packet](const Exchange& exchange) {
    return std::ranges::all_of(std::array{kMadMethod, kMadAttributeid, kMadAttributemodifier},
                               [&](const HeaderField& field) {
                                 return packet.read(field) == read_field(exchange.request, field);
                               });
  };
  if (Exchange* const known = exchanges_.find(key);
      known != nullptr && !known->lacks.empty() && is_same(*known)) {
    const bool is_retry = rmpp.type == RmppHeader::kNone || rmpp.segment == 1;
    return is_retry ? exchanges_.asked_again(*known, packet) : exchanges_.asked(*known, packet);
  }
  Exchange& exchange = exchanges_.open(key, packet);
  exchange.answer_is_optional = method == mad::kTrap || method == mad::kSend;
  if (method == mad::kSend) return exchanges_.close(exchange);
  exchange.lacks = method == mad::kTrap ? "not repressed" : "unanswered";
  // A trap's news is in the request.
  if (method == mad::kTrap || method == mad::kReport) exchange.row.mads = {exchange.request};
}

void Management::response(const Packet& packet, const RmppHeader& rmpp) {
  const Exchange::Key key = key_of(packet, packet.dst);
  Exchange* const known = exchanges_.find_asker(key, packet);
  Exchange& exchange = known != nullptr ? *known : exchanges_.open_orphan(key, packet);
  Row& row = exchange.row;
  const Bytes mad = packet.payload();
  row.status = mad_status(mad);
  if (rmpp.type == RmppHeader::kNone) {
    if (row.mads.empty()) {
      const bool holds_record = exchange.is_sa && row.status == Row::kOk;
      if (exchange.is_sa) row.sa_records = holds_record;
      row.mads = {as_answer(exchange.request,
                            exchange.is_sa && !holds_record
                                ? mad.first(std::min<std::size_t>(mad.size(), mad::kSaDataAt))
                                : mad)};
    }
    exchanges_.answered(exchange, packet);
    return exchanges_.close(exchange);
  }
  // It stays open for the last ACK.
  const bool was_whole = exchange.transfer.is_whole();
  exchanges_.asked(exchange, packet);
  if (exchange.transfer.has(rmpp.segment)) {
    row.add_retry({.frame = packet.frame(), .time_ns = packet.time_ns()});
  } else if (!exchanges_.add_segment(exchange, mad)) {
    exchange.answer_is_optional = true;
  }
  if (was_whole) return;
  exchange.lacks = "segments missing";
  if (exchange.transfer.is_whole()) exchanges_.answered(exchange, packet);
}

// These go against the data, which may be the request's or the response's.
void Management::steer_transfer(const Packet& packet, const RmppHeader& rmpp) {
  const bool from_requester = (packet.read(kMadMethod) & mad::kResponse) == 0;
  const Exchange::Key key = key_of(packet, from_requester ? packet.src : packet.dst);
  Exchange* const exchange = exchanges_.find(key);
  if (exchange == nullptr) return exchanges_.close(exchanges_.open_orphan(key, packet));
  exchange->row.frames.add(packet.frame());
  if (rmpp.type != RmppHeader::kReceipt) {
    exchange->row.status =
        fmt::format("{} with RMPP status {}",
                    rmpp.type == RmppHeader::kStop ? "stopped" : "aborted", rmpp.status);
    exchanges_.answered(*exchange, packet);
    exchanges_.close(*exchange);
  } else if (from_requester && exchange->transfer.is_whole() &&
             rmpp.segment >= exchange->transfer.last_segment()) {
    exchanges_.close(*exchange);
  }
}

}  // namespace ibscope::analysis
