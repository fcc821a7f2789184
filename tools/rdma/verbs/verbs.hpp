#pragma once

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include <map>
#include <set>

#include "rdma/backend.hpp"

// The backend on libibverbs and librdmacm. It makes its own QPs, so that receives can be posted
// before there is a connection.
namespace ibscope::rdma::verbs {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* thing) const { Destroy(thing); }
};
template <typename T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;
using CmId = Owned<rdma_cm_id, rdma_destroy_id>;

template <typename T>
T* made(T* thing, std::string_view function) {
  if (thing == nullptr) fail_with_errno(function);
  return thing;
}
// For the result of a call that gives -1 or an error number.
void check(int result, std::string_view function);

class QueuePair;

class Stack final : public Backend {
 public:
  explicit Stack(Cluster& ranks);

  std::vector<std::string> adapter_names() override;
  std::unique_ptr<Adapter> open(const std::string& name) override;
  void progress(std::uint64_t deadline_ns) override;

  CmId create_id(void* context);
  CmId bind(const std::string& address, std::uint16_t port, void* context);

  std::set<QueuePair*> queue_pairs;

 private:
  bool take_cm_event();

  Owned<rdma_event_channel, rdma_destroy_event_channel> channel_;
  std::map<std::string, std::string> addresses_;  // By the adapter's name
  Pause pause_;
};

// One port of a device.
struct Port {
  Stack& stack;
  CmId id;
  std::string address;
  ibv_port_attr attributes{};
  ibv_device_attr device{};
};

struct ConnectionRequest final : Request {
  void reject() override { rdma_reject(id.get(), nullptr, 0); }

  CmId id;
  rdma_conn_param asked{};
};

class QueuePair final : public Endpoint {
 public:
  QueuePair(Port& port, ibv_pd* domain, Id id, const EndpointOptions& options);
  ~QueuePair() override { port_.stack.queue_pairs.erase(this); }

  void connect(const std::string& address, std::uint16_t port,
               const std::string& private_data) override;
  void accept(Request& request, const std::string& private_data) override;
  void disconnect() override;
  void post(const Work& work) override;
  [[nodiscard]] DatagramAddress address() const override;

  void poll();
  void handle(rdma_cm_event_type type, int status, std::string private_data);

 private:
  void modify(ibv_qp_attr attributes, int mask);
  void start_datagrams();
  void start_connection();
  void step(rdma_cm_event_type type, int status, std::string private_data);
  [[nodiscard]] rdma_conn_param parameters(const std::string& private_data) const;
  ibv_ah* path_to(const DatagramAddress& to);
  void post_receive(const Work& work, ibv_sge data);
  void tell(Event::Type type, std::string private_data = {});

  Port& port_;
  Id id_;
  EndpointOptions options_;
  std::string private_data_;
  std::array<std::uint8_t, sizeof(ibv_grh)> grh_{};  // Comes before each datagram
  Owned<ibv_mr, ibv_dereg_mr> grh_region_;
  std::map<std::pair<std::uint16_t, decltype(DatagramAddress::gid)>, Owned<ibv_ah, ibv_destroy_ah>>
      paths_;
  Owned<ibv_cq, ibv_destroy_cq> completions_;
  Owned<ibv_qp, ibv_destroy_qp> qp_;
  CmId connection_;
  bool has_ended_ = false;
};

}  // namespace ibscope::rdma::verbs
