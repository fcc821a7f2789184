// Objects and events as Lua sees them.

#include "shell/call.hpp"

namespace ibscope::cli::shell {
namespace {

Json endpoint_attributes(const rdma::Ep& ep) {
  const rdma::DatagramAddress own = ep.endpoint->address();
  Json all{{"state", ep.state_name()},
           {"type", ep.options.datagram ? "ud" : "rc"},
           {"pz", ep.pz->name},
           {"recv_evd", ep.receive_evd->name},
           {"request_evd", ep.request_evd->name},
           {"connect_evd", ep.connect_evd->name},
           {"qp", own.qp},
           {"depth", ep.options.depth},
           {"requests", ep.requests},
           {"receives", ep.receives}};
  if (ep.options.datagram)
    all.update({{"lid", own.lid}, {"gid", to_hex(own.gid)}, {"key", own.key}});
  if (ep.state > rdma::Ep::State::kReserved) all.update({{"peer", ep.peer}, {"port", ep.port}});
  return all;
}

Json own_attributes(const rdma::Object& object) {
  if (const auto* const ia = dynamic_cast<const rdma::Ia*>(&object))
    return {{"adapter", ia->adapter_name}, {"address", ia->adapter->address}};
  if (const auto* const evd = dynamic_cast<const rdma::Evd*>(&object))
    return {{"length", evd->length}, {"events", evd->queue.size()}};
  if (const auto* const ep = dynamic_cast<const rdma::Ep*>(&object))
    return endpoint_attributes(*ep);
  if (const auto* const sp = dynamic_cast<const rdma::Sp*>(&object))
    return {{"address", sp->ia->adapter->address}, {"port", sp->port}, {"evd", sp->evd->name}};
  if (const auto* const cr = dynamic_cast<const rdma::Cr*>(&object))
    return {{"peer", cr->peer}, {"port", cr->port}, {"data", cr->private_data}};
  const auto* const area = dynamic_cast<const rdma::Area*>(&object);
  if (area == nullptr) return Json::object();
  Json all{{"pz", area->pz->name}, {"size", area->memory.size()}};
  if (area->region)
    all.update({{"address", area->region->address}, {"key", area->region->remote_key}});
  return all;
}

}  // namespace

Json attributes_of(const rdma::Object& object) {
  Json all{{"name", object.name},
           {"sort", analysis::name_in(rdma::kSortNames, object.sort)},
           {"ia", object.ia->name}};
  all.update(own_attributes(object));
  return all;
}

Json json_of(const rdma::Notice& notice) {
  using enum rdma::Event::Type;
  const rdma::Event& event = notice.event;
  Json all{{"event", analysis::name_in(rdma::Event::kTypeNames, event.type)}};
  if (event.type == kSoftware) {
    all["cookie"] = notice.cookie;
  } else if (event.type == kRequest) {
    all.update({{"sp", notice.object_name},
                {"cr", notice.request_name},
                {"peer", event.peer},
                {"data", event.private_data}});
  } else if (event.type != kCompletion) {
    all.update({{"ep", notice.object_name}, {"data", event.private_data}});
  } else {
    all.update({{"ep", notice.object_name},
                {"operation", analysis::name_in(rdma::kOperationNames, notice.operation)},
                {"status", rdma::status_of(event.outcome)},
                {"size", event.bytes},
                {"cookie", notice.cookie},
                {"latency_ns", notice.time_ns - notice.posted_ns},
                {"immediate", or_null(event.immediate)},
                {"original", or_null(notice.original)}});
  }
  return all;
}

}  // namespace ibscope::cli::shell
