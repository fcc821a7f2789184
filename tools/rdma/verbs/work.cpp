// Posting and polling.

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>

#include "rdma/verbs/verbs.hpp"

namespace ibscope::rdma::verbs {
namespace {

Outcome outcome_of(ibv_wc_status status) {
  switch (status) {
    case IBV_WC_SUCCESS:
      return Outcome::kSuccess;
    case IBV_WC_WR_FLUSH_ERR:
      return Outcome::kFlushed;
    case IBV_WC_LOC_LEN_ERR:
      return Outcome::kLocalLength;
    case IBV_WC_LOC_PROT_ERR:
    case IBV_WC_LOC_ACCESS_ERR:
      return Outcome::kLocalProtection;
    case IBV_WC_BAD_RESP_ERR:
      return Outcome::kBadResponse;
    case IBV_WC_REM_ACCESS_ERR:
      return Outcome::kRemoteAccess;
    case IBV_WC_REM_INV_REQ_ERR:
    case IBV_WC_REM_OP_ERR:
      return Outcome::kRemoteResponder;
    case IBV_WC_RETRY_EXC_ERR:
      return Outcome::kTransport;
    case IBV_WC_RNR_RETRY_EXC_ERR:
      return Outcome::kReceiverNotReady;
    default:
      return Outcome::kLocalEndpoint;
  }
}

ibv_wr_opcode opcode_of(const Work& work) {
  switch (work.operation) {
    case Operation::kWrite:
      return work.immediate ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
    case Operation::kRead:
      return IBV_WR_RDMA_READ;
    case Operation::kFetchAdd:
      return IBV_WR_ATOMIC_FETCH_AND_ADD;
    case Operation::kCompareSwap:
      return IBV_WR_ATOMIC_CMP_AND_SWP;
    default:
      return work.immediate ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND;
  }
}

// The GID of the port's IP address, for RoCE v2 where there is a choice.
ibv_gid_entry own_gid(const Port& port) {
  const ibv_gid& wanted = port.id->route.addr.addr.ibaddr.sgid;
  ibv_gid_entry found{};
  for (int index = 0; index < port.attributes.gid_tbl_len; ++index) {
    ibv_gid_entry entry{};
    if (ibv_query_gid_ex(port.id->verbs, port.id->port_num, index, &entry, 0) == 0 &&
        std::ranges::equal(entry.gid.raw, wanted.raw) && entry.gid_type >= found.gid_type) {
      found = entry;
    }
  }
  return found;
}

}  // namespace

DatagramAddress QueuePair::address() const {
  DatagramAddress own{.lid = port_.attributes.lid, .qp = qp_->qp_num};
  std::ranges::copy(port_.id->route.addr.addr.ibaddr.sgid.raw, own.gid.begin());
  return own;
}

ibv_ah* QueuePair::path_to(const DatagramAddress& to) {
  constexpr std::uint8_t kHops = 64;
  auto& path = paths_[{to.lid, to.gid}];
  if (path) return path.get();
  ibv_ah_attr route{.grh = {.sgid_index = static_cast<std::uint8_t>(own_gid(port_).gid_index),
                            .hop_limit = kHops},
                    .dlid = to.lid,
                    .sl = options_.service_level,
                    .is_global = port_.attributes.link_layer == IBV_LINK_LAYER_ETHERNET,
                    .port_num = port_.id->port_num};
  std::ranges::copy(to.gid, route.grh.dgid.raw);
  path.reset(made(ibv_create_ah(qp_->pd, &route), "ibv_create_ah"));
  return path.get();
}

void QueuePair::post_receive(const Work& work, ibv_sge data) {
  std::vector<ibv_sge> parts;
  if (options_.datagram)
    parts.push_back(
        {reinterpret_cast<std::uintptr_t>(grh_.data()), sizeof grh_, grh_region_->lkey});
  if (data.length != 0) parts.push_back(data);
  ibv_recv_wr request{
      .wr_id = work.id, .sg_list = parts.data(), .num_sge = static_cast<int>(parts.size())};
  ibv_recv_wr* refused = nullptr;
  check(ibv_post_recv(qp_.get(), &request, &refused), "ibv_post_recv");
}

void QueuePair::post(const Work& work) {
  ibv_sge data{reinterpret_cast<std::uintptr_t>(work.memory.data()),
               static_cast<std::uint32_t>(work.memory.size()), work.local_key};
  if (work.operation == Operation::kReceive) return post_receive(work, data);
  ibv_send_wr request{
      .wr_id = work.id, .sg_list = &data, .num_sge = data.length != 0, .opcode = opcode_of(work)};
  request.imm_data = htonl(work.immediate.value_or(0));
  if (work.to) {
    request.wr.ud = {path_to(*work.to), work.to->qp, work.to->key};
  } else if (work.operation == Operation::kCompareSwap) {
    request.wr.atomic = {work.remote_address, work.compare, work.operand, work.remote_key};
  } else if (work.operation == Operation::kFetchAdd) {
    request.wr.atomic = {work.remote_address, work.operand, 0, work.remote_key};
  } else {
    request.wr.rdma = {work.remote_address, work.remote_key};
  }
  ibv_send_wr* refused = nullptr;
  check(ibv_post_send(qp_.get(), &request, &refused), "ibv_post_send");
}

void QueuePair::poll() {
  for (ibv_wc done{}; ibv_poll_cq(completions_.get(), 1, &done) == 1;) {
    Event& event = port_.stack.events.emplace_back(
        Event{.id = done.wr_id, .outcome = outcome_of(done.status)});
    if (done.status != IBV_WC_SUCCESS || (done.opcode & IBV_WC_RECV) == 0) continue;
    event.bytes = done.byte_len - (options_.datagram ? std::uint32_t{sizeof grh_} : 0);
    if ((done.wc_flags & IBV_WC_WITH_IMM) != 0) event.immediate = ntohl(done.imm_data);
  }
}

}  // namespace ibscope::rdma::verbs
