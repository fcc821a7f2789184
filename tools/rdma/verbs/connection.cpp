// A QP's way through its states.

#include <algorithm>
#include <bit>

#include "rdma/socket_address.hpp"
#include "rdma/verbs/verbs.hpp"

namespace ibscope::rdma::verbs {
namespace {

constexpr int kResolveMs = 5000;
constexpr int kConsumerReject = 28;
constexpr int kInitMask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT;

}  // namespace

QueuePair::QueuePair(Port& port, ibv_pd* domain, Id id, const EndpointOptions& options)
    : port_(port), id_(id), options_(options) {
  if (options.first_psn) throw Failure(kNotSupported, "RDMA CM chooses the first PSN itself");
  completions_.reset(
      made(ibv_create_cq(domain->context, static_cast<int>(2 * options.depth), nullptr, nullptr, 0),
           "ibv_create_cq"));
  ibv_qp_init_attr wanted{.send_cq = completions_.get(),
                          .recv_cq = completions_.get(),
                          .cap = {.max_send_wr = options.depth,
                                  .max_recv_wr = options.depth,
                                  .max_send_sge = 1,
                                  .max_recv_sge = 2},
                          .qp_type = options.datagram ? IBV_QPT_UD : IBV_QPT_RC,
                          .sq_sig_all = 1};
  qp_.reset(made(ibv_create_qp(domain, &wanted), "ibv_create_qp"));
  modify({.qp_state = IBV_QPS_INIT, .qkey = kDatagramKey, .port_num = port.id->port_num},
         kInitMask | (options.datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
  if (options.datagram) start_datagrams();
  port.stack.queue_pairs.insert(this);
}

void QueuePair::modify(ibv_qp_attr attributes, int mask) {
  check(ibv_modify_qp(qp_.get(), &attributes, mask), "ibv_modify_qp");
}

void QueuePair::start_datagrams() {
  grh_region_.reset(
      made(ibv_reg_mr(qp_->pd, grh_.data(), grh_.size(), unsigned{IBV_ACCESS_LOCAL_WRITE}),
           "ibv_reg_mr"));
  modify({.qp_state = IBV_QPS_RTR}, IBV_QP_STATE);
  modify({.qp_state = IBV_QPS_RTS}, IBV_QP_STATE | IBV_QP_SQ_PSN);
}

void QueuePair::start_connection() {
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    ibv_qp_attr attributes{.qp_state = state};
    int mask = 0;
    check(rdma_init_qp_attr(connection_.get(), &attributes, &mask), "rdma_init_qp_attr");
    if (options_.mtu) {
      attributes.path_mtu = std::min(attributes.path_mtu,
                                     static_cast<ibv_mtu>(std::countr_zero(*options_.mtu / 128)));
    }
    if (options_.service_level != 0) attributes.ah_attr.sl = options_.service_level;
    attributes.timeout = options_.ack_timeout.value_or(attributes.timeout);
    attributes.retry_cnt = options_.retries;
    attributes.rnr_retry = options_.rnr_retries;
    attributes.min_rnr_timer = options_.rnr_timer;
    modify(attributes, mask);
  }
}

rdma_conn_param QueuePair::parameters(const std::string& private_data) const {
  const auto reads = static_cast<std::uint8_t>(
      std::min({int{kMostReads}, port_.device.max_qp_rd_atom, port_.device.max_qp_init_rd_atom}));
  return {.private_data = private_data.data(),
          .private_data_len = static_cast<std::uint8_t>(private_data.size()),
          .responder_resources = reads,
          .initiator_depth = reads,
          .retry_count = options_.retries,
          .rnr_retry_count = options_.rnr_retries,
          .qp_num = qp_->qp_num};
}

void QueuePair::connect(const std::string& address, std::uint16_t port,
                        const std::string& private_data) {
  SocketAddress target(address, port);
  CmId id = port_.stack.bind(port_.address, 0, this);
  check(rdma_resolve_addr(id.get(), nullptr, target.get(), kResolveMs), "rdma_resolve_addr");
  connection_ = std::move(id);
  private_data_ = private_data;
}

void QueuePair::accept(Request& request, const std::string& private_data) {
  auto& asking = static_cast<ConnectionRequest&>(request);
  rdma_conn_param answer = parameters(private_data);
  answer.initiator_depth = std::min(answer.initiator_depth, asking.asked.initiator_depth);
  answer.responder_resources =
      std::min(answer.responder_resources, asking.asked.responder_resources);
  connection_ = std::move(asking.id);
  connection_->context = this;
  try {
    start_connection();
    check(rdma_accept(connection_.get(), &answer), "rdma_accept");
  } catch (const Failure&) {
    // The other side has given up.
    tell(Event::Type::kBroken);
  }
}

void QueuePair::disconnect() {
  if (std::exchange(has_ended_, true)) return;
  ibv_qp_attr attributes{.qp_state = IBV_QPS_ERR};
  ibv_modify_qp(qp_.get(), &attributes, IBV_QP_STATE);
  // One that is not yet up cannot be disconnected. To destroy it rejects it.
  if (connection_ && rdma_disconnect(connection_.get()) != 0) connection_.reset();
}

void QueuePair::tell(Event::Type type, std::string private_data) {
  port_.stack.events.push_back({.type = type, .id = id_, .private_data = std::move(private_data)});
}

void QueuePair::handle(rdma_cm_event_type type, int status, std::string private_data) {
  try {
    step(type, status, std::move(private_data));
  } catch (const Failure&) {
    tell(Event::Type::kBroken);
  }
}

void QueuePair::step(rdma_cm_event_type type, int status, std::string private_data) {
  switch (type) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
      return check(rdma_resolve_route(connection_.get(), kResolveMs), "rdma_resolve_route");
    case RDMA_CM_EVENT_ROUTE_RESOLVED: {
      rdma_conn_param wanted = parameters(private_data_);
      return check(rdma_connect(connection_.get(), &wanted), "rdma_connect");
    }
    case RDMA_CM_EVENT_CONNECT_RESPONSE:
      start_connection();
      check(rdma_establish(connection_.get()), "rdma_establish");
      return tell(Event::Type::kEstablished, std::move(private_data));
    case RDMA_CM_EVENT_ESTABLISHED:
      return tell(Event::Type::kEstablished);
    case RDMA_CM_EVENT_REJECTED:
      return tell(status == kConsumerReject ? Event::Type::kRejected : Event::Type::kNoListener);
    case RDMA_CM_EVENT_DISCONNECTED:
      poll();
      return tell(Event::Type::kDisconnected);
    case RDMA_CM_EVENT_ADDR_ERROR:
    case RDMA_CM_EVENT_ROUTE_ERROR:
    case RDMA_CM_EVENT_UNREACHABLE:
      return tell(Event::Type::kUnreachable);
    case RDMA_CM_EVENT_CONNECT_ERROR:
    case RDMA_CM_EVENT_DEVICE_REMOVAL:
      return tell(Event::Type::kBroken);
    default:
      return;
  }
}

}  // namespace ibscope::rdma::verbs
