#include "rdma/network/queue_pair.hpp"

#include <fmt/core.h>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"
#include "rdma/network/hca.hpp"

namespace ibscope::sim::network {

using namespace protocol;

QueuePair::QueuePair(Hca& owner, const rdma::Zone& domain, rdma::Id own_id,
                     const rdma::EndpointOptions& chosen)
    : hca(owner),
      zone(domain),
      id(own_id),
      options(chosen),
      number(owner.add(*this)),
      first_psn(chosen.first_psn.value_or(owner.random.below(kPsnMask + 1))),
      route{.from = owner.lid, .service_level = chosen.service_level},
      mtu(chosen.mtu.value_or(Hca::kUsualMtu)),
      state_(chosen.datagram ? State::kReady : State::kInit),
      requester_(*this, first_psn),
      responder_(*this),
      datagram_psn_(first_psn) {}

QueuePair::~QueuePair() {
  disconnect();
  hca.connections.forget(*this);
  hca.remove(number);
}

void QueuePair::connect(const std::string& address, std::uint16_t port, const std::string& data) {
  constexpr std::uint64_t kFirstMulticastLid = 0xC000;
  std::uint64_t lid = 0;
  try {
    lid = parse_number(address);
  } catch (const InputError&) {
    lid = 0;
  }
  if (lid == 0 || lid >= kFirstMulticastLid) {
    throw rdma::Failure(
        rdma::kInvalidAddress,
        fmt::format("{} is no LID, and the model has no other addresses", in_quotes(address)));
  }
  hca.connections.connect(*this, static_cast<std::uint16_t>(lid), port, data);
}

void QueuePair::accept(rdma::Request& request, const std::string& data) {
  hca.connections.accept(*this, request, data);
}

void QueuePair::disconnect() {
  halt();
  responder_.hand_over();
  hca.connections.disconnect(*this);
}

void QueuePair::post(const rdma::Work& work) {
  if (state_ == State::kError) return complete(work, rdma::Outcome::kFlushed);
  if (work.operation == rdma::Operation::kReceive) return responder_.post(work);
  options.datagram ? datagrams_.push_back(work) : requester_.post(work);
  wake();
}

void QueuePair::wake() { hca.wake(*this); }

rdma::DatagramAddress QueuePair::address() const {
  rdma::DatagramAddress own{.lid = hca.lid, .qp = number};
  write_bits(own.gid, 0, 128, Hca::gid_of(hca.lid));
  return own;
}

void QueuePair::start(std::uint16_t lid, std::uint32_t remote_qp, Psn remote_psn,
                      std::uint32_t path_mtu) {
  route.to = lid;
  route.qp = remote_qp;
  mtu = path_mtu;
  responder_.start(remote_psn);
  state_ = State::kReady;
}

Wire QueuePair::produce_datagram() {
  if (datagrams_.empty()) return {};
  const rdma::Work work = datagrams_.front();
  datagrams_.pop_front();
  const rdma::DatagramAddress to = work.to.value_or(rdma::DatagramAddress());
  auto builder = start_packet({route.from, to.lid, to.qp, route.service_level}, kUdSendOnly,
                              datagram_psn_++, work.memory, work.immediate);
  complete(work, rdma::Outcome::kSuccess);
  return builder.set(kDethQKey, to.key).set(kDethSrcqp, number).seal();
}

Wire QueuePair::produce() {
  if (options.datagram) return produce_datagram();
  // The NAK that ends a connection is still sent.
  Wire response = responder_.produce();
  return !response.empty() || state_ != State::kReady ? response : requester_.produce();
}

void QueuePair::receive(const Arrival& packet) {
  if (state_ != State::kReady || options.datagram != (packet.opcode() == kUdSendOnly)) return;
  if (options.datagram) return responder_.receive_datagram(packet);
  if (packet.get(kLrhSlid) != route.to) return;
  hca.connections.heard_from(*this);
  kOpcodes[packet.opcode()].response ? requester_.receive(packet) : responder_.receive(packet);
  wake();
}

void QueuePair::halt() {
  state_ = State::kError;
  requester_.flush();
  responder_.flush();
}

void QueuePair::complete(const rdma::Work& work, rdma::Outcome outcome, std::uint32_t bytes,
                         std::optional<std::uint32_t> immediate) {
  hca.events.push_back({.id = work.id, .outcome = outcome, .bytes = bytes, .immediate = immediate});
}

}  // namespace ibscope::sim::network
