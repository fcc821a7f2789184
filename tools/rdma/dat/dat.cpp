// The backend on uDAPL. Each adapter has one dispatcher for each kind of event.

#include <netinet/in.h>

#define DAT_EXTENSIONS 1
#include <dat2/udat.h>
// This needs the one above.
#include <dat2/dat_ib_extensions.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "ibscope/error.hpp"
#include "rdma/backend.hpp"
#include "rdma/socket_address.hpp"

namespace ibscope::rdma {
namespace dat {
namespace {

constexpr DAT_COUNT kQueueLength = 16384;

void check(DAT_RETURN result, std::string_view function) {
  if (result == DAT_SUCCESS) return;
  const char* status = "DAT_INTERNAL_ERROR";
  const char* detail = "";
  dat_strerror(result, &status, &detail);
  throw Failure(status, fmt::format("{} failed{}{}", function, *detail != 0 ? ": " : "", detail));
}

template <DAT_RETURN (*Free)(DAT_HANDLE)>
struct Handle {
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (value != nullptr) Free(value);
  }

  DAT_HANDLE value = nullptr;
};

DAT_RETURN close_abruptly(DAT_HANDLE ia) { return dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG); }

struct Interface {
  Handle<close_abruptly> ia;
  Handle<dat_evd_free> transfers, connections, requests;
  DAT_IA_ATTR attributes{};
  std::map<DAT_HANDLE, Id> ids;  // Of endpoints and service points
};

// A handle that its events find.
template <DAT_RETURN (*Free)(DAT_HANDLE)>
struct Known : Handle<Free> {
  explicit Known(Interface& where) : interface(where) {}
  ~Known() { interface.ids.erase(this->value); }

  Interface& interface;
};

struct Arrival final : Request {
  void reject() override { dat_cr_reject(handle, 0, nullptr); }

  DAT_CR_HANDLE handle = nullptr;
};

class Ep final : public Endpoint {
 public:
  Ep(Interface& interface, DAT_PZ_HANDLE pz, Id id, const EndpointOptions& options)
      : ep_(interface) {
    const EndpointOptions usual;
    if (options.datagram) throw Failure(kNotSupported, "datagrams need the backend verbs or model");
    if (options.mtu || options.first_psn || options.service_level != 0 ||
        options.retries != usual.retries || options.rnr_retries != usual.rnr_retries) {
      throw Failure(kNotSupported,
                    "uDAPL takes MTU, service level and retries from its environment");
    }
    const DAT_IA_ATTR& most = interface.attributes;
    DAT_EP_ATTR wanted{
        .service_type = DAT_SERVICE_TYPE_RC,
        .max_message_size = most.max_message_size,
        .max_rdma_size = most.max_rdma_size,
        .max_recv_dtos = static_cast<DAT_COUNT>(options.depth),
        .max_request_dtos = static_cast<DAT_COUNT>(options.depth),
        .max_recv_iov = 1,
        .max_request_iov = 1,
        .max_rdma_read_in = std::min<DAT_COUNT>(kMostReads, most.max_rdma_read_per_ep_in),
        .max_rdma_read_out = std::min<DAT_COUNT>(kMostReads, most.max_rdma_read_per_ep_out),
        .max_rdma_read_iov = 1,
        .max_rdma_write_iov = 1};
    check(
        dat_ep_create(interface.ia.value, pz, interface.transfers.value, interface.transfers.value,
                      interface.connections.value, &wanted, &ep_.value),
        "dat_ep_create");
    interface.ids[ep_.value] = id;
  }

  void connect(const std::string& address, std::uint16_t port, const std::string& data) override {
    check(dat_ep_connect(ep_.value, SocketAddress(address, 0).get(), port, DAT_TIMEOUT_INFINITE,
                         static_cast<DAT_COUNT>(data.size()), const_cast<char*>(data.data()),
                         DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG),
          "dat_ep_connect");
  }

  void accept(Request& request, const std::string& data) override {
    check(dat_cr_accept(static_cast<Arrival&>(request).handle, ep_.value,
                        static_cast<DAT_COUNT>(data.size()), const_cast<char*>(data.data())),
          "dat_cr_accept");
  }

  void disconnect() override { dat_ep_disconnect(ep_.value, DAT_CLOSE_ABRUPT_FLAG); }
  void post(const Work& work) override { check(start(work), "the post"); }
  [[nodiscard]] DatagramAddress address() const override { return {}; }

 private:
  [[nodiscard]] DAT_RETURN start(const Work& work) const {
    const auto bytes = static_cast<DAT_SEG_LENGTH>(work.memory.size());
    DAT_LMR_TRIPLET local{reinterpret_cast<std::uintptr_t>(work.memory.data()), bytes,
                          work.local_key};
    DAT_RMR_TRIPLET remote{work.remote_address, bytes, work.remote_key};
    const DAT_COUNT parts = bytes != 0;
    const DAT_DTO_COOKIE cookie{.as_64 = work.id};
    constexpr auto kFlags = DAT_COMPLETION_DEFAULT_FLAG;
    switch (work.operation) {
      case Operation::kSend:
        if (work.immediate) throw Failure(kNotSupported, "uDAPL has immediate data only on writes");
        return dat_ep_post_send(ep_.value, parts, &local, cookie, kFlags);
      case Operation::kReceive:
        return dat_ep_post_recv(ep_.value, parts, &local, cookie, kFlags);
      case Operation::kWrite:
        if (!work.immediate)
          return dat_ep_post_rdma_write(ep_.value, parts, &local, cookie, &remote, kFlags);
        return dat_ib_post_rdma_write_immed(ep_.value, parts, &local, cookie, &remote,
                                            *work.immediate, kFlags);
      case Operation::kRead:
        return dat_ep_post_rdma_read(ep_.value, parts, &local, cookie, &remote, kFlags);
      case Operation::kFetchAdd:
        return dat_ib_post_fetch_and_add(ep_.value, work.operand, &local, cookie, &remote, kFlags);
      default:
        return dat_ib_post_cmp_and_swap(ep_.value, work.compare, work.operand, &local, cookie,
                                        &remote, kFlags);
    }
  }

  Known<dat_ep_free> ep_;
};

struct Lmr final : Region {
  Handle<dat_lmr_free> lmr;
};

class Pz final : public Zone {
 public:
  explicit Pz(Interface& interface) : interface_(interface) {
    check(dat_pz_create(interface.ia.value, &pz_.value), "dat_pz_create");
  }

  std::unique_ptr<Region> register_memory(Memory memory, Access access) override {
    unsigned flags = DAT_MEM_PRIV_LOCAL_READ_FLAG;
    if (access.local_write) flags |= DAT_MEM_PRIV_LOCAL_WRITE_FLAG;
    if (access.remote_read) flags |= DAT_MEM_PRIV_REMOTE_READ_FLAG;
    if (access.remote_write) flags |= DAT_MEM_PRIV_REMOTE_WRITE_FLAG;
    if (access.remote_read && access.remote_write) flags |= DAT_IB_MEM_PRIV_REMOTE_ATOMIC;
    auto region = std::make_unique<Lmr>();
    check(dat_lmr_create(interface_.ia.value, DAT_MEM_TYPE_VIRTUAL, {.for_va = memory.data()},
                         memory.size(), pz_.value, static_cast<DAT_MEM_PRIV_FLAGS>(flags),
                         DAT_VA_TYPE_VA, &region->lmr.value, &region->local_key,
                         &region->remote_key, nullptr, nullptr),
          "dat_lmr_create");
    region->address = reinterpret_cast<std::uintptr_t>(memory.data());
    return region;
  }

  std::unique_ptr<Endpoint> create_endpoint(Id id, const EndpointOptions& options) override {
    return std::make_unique<Ep>(interface_, pz_.value, id, options);
  }

 private:
  Interface& interface_;
  Handle<dat_pz_free> pz_;
};

struct Psp final : Listener {
  explicit Psp(Interface& interface) : psp(interface) {}

  Known<dat_psp_free> psp;
};

class Ia final : public Adapter {
 public:
  Ia(std::string name, std::set<Interface*>& open) : open_(open) {
    DAT_EVD_HANDLE asynchronous = nullptr;
    DAT_HANDLE& ia = interface_.ia.value;
    check(dat_ia_open(name.data(), 8, &asynchronous, &ia), "dat_ia_open of " + name);
    check(dat_ia_query(ia, nullptr, DAT_IA_FIELD_ALL, &interface_.attributes, 0, nullptr),
          "dat_ia_query");
    for (const auto& [evd, flag] : {std::pair{&interface_.transfers, DAT_EVD_DTO_FLAG},
                                    {&interface_.connections, DAT_EVD_CONNECTION_FLAG},
                                    {&interface_.requests, DAT_EVD_CR_FLAG}}) {
      check(dat_evd_create(ia, std::min(kQueueLength, interface_.attributes.max_evd_qlen), nullptr,
                           flag, &evd->value),
            "dat_evd_create");
    }
    address = address_text(interface_.attributes.ia_address_ptr);
    open.insert(&interface_);
  }
  ~Ia() override { open_.erase(&interface_); }

  std::unique_ptr<Zone> create_zone() override { return std::make_unique<Pz>(interface_); }

  std::unique_ptr<Listener> listen(Id id, std::uint16_t port) override {
    auto listener = std::make_unique<Psp>(interface_);
    check(dat_psp_create(interface_.ia.value, port, interface_.requests.value,
                         DAT_PSP_CONSUMER_FLAG, &listener->psp.value),
          "dat_psp_create");
    interface_.ids[listener->psp.value] = id;
    return listener;
  }

 private:
  std::set<Interface*>& open_;
  Interface interface_;
};

std::string private_text(const void* data, DAT_COUNT bytes) {
  return data == nullptr ? "" : std::string(static_cast<const char*>(data), std::max(bytes, 0));
}

Event completion_of(const DAT_EVENT& taken) {
  const auto& done = taken.event_data.dto_completion_event_data;
  const auto* const more =
      reinterpret_cast<const DAT_IB_EXTENSION_EVENT_DATA*>(taken.event_extension_data);
  Event event{.id = done.user_cookie.as_64,
              .outcome = done.status > DAT_DTO_ERR_RECEIVER_NOT_READY
                             ? Outcome::kLocalEndpoint
                             : static_cast<Outcome>(done.status),
              .bytes = done.transfered_length};
  if (taken.event_number != DAT_DTO_COMPLETION_EVENT && more->type == DAT_IB_RDMA_WRITE_IMMED_DATA)
    event.immediate = more->val.immed.data;
  return event;
}

Event request_of(const DAT_EVENT& taken) {
  auto arrival = std::make_shared<Arrival>();
  arrival->handle = taken.event_data.cr_arrival_event_data.cr_handle;
  DAT_CR_PARAM asked{};
  dat_cr_query(arrival->handle, DAT_CR_FIELD_ALL, &asked);
  return {.type = Event::Type::kRequest,
          .private_data = private_text(asked.private_data, asked.private_data_size),
          .peer = address_text(asked.remote_ia_address_ptr),
          .request = arrival};
}

Event change_of(const DAT_EVENT& taken) {
  using enum Event::Type;
  static const std::map<DAT_EVENT_NUMBER, Event::Type> kTypes{
      {DAT_CONNECTION_EVENT_ESTABLISHED, kEstablished},
      {DAT_CONNECTION_EVENT_PEER_REJECTED, kRejected},
      {DAT_CONNECTION_EVENT_NON_PEER_REJECTED, kNoListener},
      {DAT_CONNECTION_EVENT_UNREACHABLE, kUnreachable},
      {DAT_CONNECTION_EVENT_TIMED_OUT, kTimedOut},
      {DAT_CONNECTION_EVENT_DISCONNECTED, kDisconnected}};
  const auto& change = taken.event_data.connect_event_data;
  const auto type = kTypes.find(taken.event_number);
  return {.type = type == kTypes.end() ? kBroken : type->second,
          .private_data = private_text(change.private_data, change.private_data_size)};
}

class Registry final : public Backend {
 public:
  explicit Registry(Cluster& ranks) : Backend(ranks) {
    constexpr DAT_COUNT kMostProviders = 256;
    std::vector<DAT_PROVIDER_INFO> providers(kMostProviders);
    std::vector<DAT_PROVIDER_INFO*> places(kMostProviders);
    std::ranges::transform(providers, places.begin(), [](auto& provider) { return &provider; });
    DAT_COUNT count = 0;
    dat_registry_list_providers(kMostProviders, &count, places.data());
    // A dat.conf lists many more than a machine has.
    for (DAT_COUNT i = 0; i < std::min(count, kMostProviders); ++i) {
      DAT_EVD_HANDLE asynchronous = nullptr;
      Handle<close_abruptly> ia;
      if (dat_ia_open(providers[i].ia_name, 8, &asynchronous, &ia.value) == DAT_SUCCESS)
        names_.emplace_back(providers[i].ia_name);
    }
    if (names_.empty()) {
      throw IoError(fmt::format(
          "dat: none of the {} providers in dat.conf opens; 'tools/vm --roce' has two", count));
    }
  }

  std::vector<std::string> adapter_names() override { return names_; }
  std::unique_ptr<Adapter> open(const std::string& name) override {
    return std::make_unique<Ia>(name, open_);
  }

  void progress(std::uint64_t /*deadline_ns*/) override {
    const std::size_t before = events.size();
    for (Interface* const interface : open_) {
      const auto add = [&](Event event, DAT_HANDLE about) {
        const auto found = interface->ids.find(about);
        event.id = found == interface->ids.end() ? 0 : found->second;
        events.push_back(std::move(event));
      };
      DAT_EVENT taken{};
      while (dat_evd_dequeue(interface->transfers.value, &taken) == DAT_SUCCESS)
        events.push_back(completion_of(taken));
      while (dat_evd_dequeue(interface->requests.value, &taken) == DAT_SUCCESS)
        add(request_of(taken), taken.event_data.cr_arrival_event_data.sp_handle.psp_handle);
      while (dat_evd_dequeue(interface->connections.value, &taken) == DAT_SUCCESS)
        add(change_of(taken), taken.event_data.connect_event_data.ep_handle);
    }
    pause_.after_poll(events.size() != before);
  }

 private:
  std::vector<std::string> names_;
  std::set<Interface*> open_;
  Pause pause_;
};

}  // namespace
}  // namespace dat

Backend* ibscope_open_backend(Cluster& cluster) { return new dat::Registry(cluster); }

}  // namespace ibscope::rdma
