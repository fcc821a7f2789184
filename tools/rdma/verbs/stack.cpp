// Adapters, zones, memory and listeners.

#include <fcntl.h>
#include <fmt/core.h>
#include <ifaddrs.h>

#include <cstring>

#include "ibscope/error.hpp"
#include "rdma/socket_address.hpp"
#include "rdma/verbs/verbs.hpp"

namespace ibscope::rdma {
namespace verbs {
namespace {

struct MemoryRegion final : Region {
  Owned<ibv_mr, ibv_dereg_mr> handle;
};

class Domain final : public Zone {
 public:
  explicit Domain(Port& port)
      : port_(port), domain_(made(ibv_alloc_pd(port.id->verbs), "ibv_alloc_pd")) {}

  std::unique_ptr<Region> register_memory(Memory memory, Access access) override {
    const bool has_atomics = port_.device.atomic_cap != IBV_ATOMIC_NONE;
    unsigned flags = 0;
    if (access.local_write) flags |= IBV_ACCESS_LOCAL_WRITE;
    if (access.remote_read) flags |= IBV_ACCESS_REMOTE_READ;
    if (access.remote_write) flags |= IBV_ACCESS_REMOTE_WRITE;
    if (access.remote_read && access.remote_write && has_atomics) flags |= IBV_ACCESS_REMOTE_ATOMIC;
    auto region = std::make_unique<MemoryRegion>();
    region->handle.reset(
        made(ibv_reg_mr(domain_.get(), memory.data(), memory.size(), flags), "ibv_reg_mr"));
    region->address = reinterpret_cast<std::uintptr_t>(memory.data());
    region->local_key = region->handle->lkey;
    region->remote_key = region->handle->rkey;
    return region;
  }

  std::unique_ptr<Endpoint> create_endpoint(Id id, const EndpointOptions& options) override {
    return std::make_unique<QueuePair>(port_, domain_.get(), id, options);
  }

 private:
  Port& port_;
  Owned<ibv_pd, ibv_dealloc_pd> domain_;
};

struct CmListener final : Listener {
  Id id = 0;
  CmId handle;
};

class Device final : public Adapter {
 public:
  Device(Stack& stack, const std::string& own) : port_{stack, stack.bind(own, 0, nullptr), own} {
    check(ibv_query_port(port_.id->verbs, port_.id->port_num, &port_.attributes), "ibv_query_port");
    check(ibv_query_device(port_.id->verbs, &port_.device), "ibv_query_device");
    address = own;
    mtu = 128U << port_.attributes.active_mtu;
  }

  std::unique_ptr<Zone> create_zone() override { return std::make_unique<Domain>(port_); }

  std::unique_ptr<Listener> listen(Id id, std::uint16_t port) override {
    auto listener = std::make_unique<CmListener>();
    listener->id = id;
    listener->handle = port_.stack.bind(address, port, listener.get());
    check(rdma_listen(listener->handle.get(), 0), "rdma_listen");
    return listener;
  }

 private:
  Port port_;
};

}  // namespace

void check(int result, std::string_view function) {
  if (result > 0) errno = result;
  if (result != 0) fail_with_errno(function);
}

Stack::Stack(Cluster& ranks) : Backend(ranks), channel_(rdma_create_event_channel()) {
  if (!channel_) {
    throw IoError(fmt::format("verbs: there is no RDMA device: {}; 'tools/vm --roce' has two",
                              std::strerror(errno)));
  }
  fcntl(channel_->fd, F_SETFL, O_NONBLOCK);
  ifaddrs* first = nullptr;
  check(getifaddrs(&first), "getifaddrs");
  const Owned<ifaddrs, freeifaddrs> interfaces(first);
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* next = first; next != nullptr; next = next->ifa_next) {
      if (next->ifa_addr == nullptr || next->ifa_addr->sa_family != family) continue;
      const CmId id = create_id(nullptr);
      if (rdma_bind_addr(id.get(), next->ifa_addr) != 0 || id->verbs == nullptr) continue;
      std::string name = ibv_get_device_name(id->verbs->device);
      if (id->port_num > 1) name += fmt::format(":{}", id->port_num);
      addresses_.emplace(name, address_text(next->ifa_addr));
    }
  }
  if (addresses_.empty()) throw IoError("verbs: no RDMA device has an IP address");
}

CmId Stack::create_id(void* context) {
  rdma_cm_id* id = nullptr;
  check(rdma_create_id(channel_.get(), &id, context, RDMA_PS_TCP), "rdma_create_id");
  return CmId(id);
}

CmId Stack::bind(const std::string& address, std::uint16_t port, void* context) {
  CmId id = create_id(context);
  check(rdma_bind_addr(id.get(), SocketAddress(address, port).get()), "rdma_bind_addr");
  return id;
}

std::vector<std::string> Stack::adapter_names() {
  std::vector<std::string> names;
  names.reserve(addresses_.size());
  for (const auto& [name, address] : addresses_) names.push_back(name);
  return names;
}

std::unique_ptr<Adapter> Stack::open(const std::string& name) {
  return std::make_unique<Device>(*this, addresses_.at(name));
}

bool Stack::take_cm_event() {
  rdma_cm_event* taken = nullptr;
  if (rdma_get_cm_event(channel_.get(), &taken) != 0) return false;
  const rdma_cm_event event = *taken;
  std::string data;
  if (const void* const bytes = event.param.conn.private_data)
    data.assign(static_cast<const char*>(bytes), event.param.conn.private_data_len);
  rdma_ack_cm_event(taken);
  if (event.event != RDMA_CM_EVENT_CONNECT_REQUEST) {
    const auto owner = queue_pairs.find(static_cast<QueuePair*>(event.id->context));
    if (owner != queue_pairs.end()) (*owner)->handle(event.event, event.status, std::move(data));
    return true;
  }
  auto request = std::make_shared<ConnectionRequest>();
  request->id.reset(event.id);
  request->id->context = nullptr;
  request->asked = event.param.conn;
  events.push_back({.type = Event::Type::kRequest,
                    .id = static_cast<CmListener*>(event.listen_id->context)->id,
                    .private_data = std::move(data),
                    .peer = address_text(rdma_get_peer_addr(event.id)),
                    .request = std::move(request)});
  return true;
}

void Stack::progress(std::uint64_t /*deadline_ns*/) {
  const std::size_t before = events.size();
  for (QueuePair* const queue_pair : queue_pairs) queue_pair->poll();
  // This costs a system call, so it waits for a lull.
  pause_.after_poll(events.size() != before || take_cm_event());
}

}  // namespace verbs

Backend* ibscope_open_backend(Cluster& cluster) { return new verbs::Stack(cluster); }

}  // namespace ibscope::rdma
