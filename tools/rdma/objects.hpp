#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "ibscope/mapping.hpp"
#include "rdma/backend.hpp"

// The things that have handles. They bear the short names of DAT.
namespace ibscope::rdma {

// A sort needs only those before it.
enum class Sort : std::uint8_t { kIa, kPz, kEvd, kLmr, kRmr, kEp, kPsp, kRsp, kCr };
inline constexpr std::array<std::string_view, 9> kSortNames{"ia", "pz",  "evd", "lmr", "rmr",
                                                            "ep", "psp", "rsp", "cr"};

struct Ia;

struct Object {
  virtual ~Object() = default;

  Sort sort = Sort::kIa;
  Id id = 0;
  std::string name;
  Ia* ia = nullptr;
  std::vector<Object*> needs;
  std::vector<Id> companions;  // Made for it, and freed with it if nothing else needs them
  std::size_t users = 0;       // Objects and posted work
};

struct Ia : Object {
  std::string adapter_name;
  std::unique_ptr<Adapter> adapter;
};

struct Pz : Object {
  std::unique_ptr<Zone> zone;
};

// An event as a user sees it.
struct Notice {
  Event event;
  Id object = 0;  // The endpoint or the service point
  std::string object_name;
  std::string request_name;
  Operation operation = Operation::kSend;
  std::int64_t cookie = 0;
  std::uint64_t posted_ns = 0;
  std::uint64_t time_ns = 0;
  std::optional<std::uint64_t> original;  // What an atomic found
};

struct Evd : Object {
  std::size_t length = 0;
  std::deque<Notice> queue;
};

// An LMR has memory of its own, and an RMR a part of an LMR's.
struct Area : Object {
  Pz* pz = nullptr;
  Mapping mapping;
  Memory memory;
  Access access;
  std::unique_ptr<Region> region;  // None for an RMR that is not bound
};

struct Ep : Object {
  enum class State : std::uint8_t {
    kUnconnected,
    kReserved,
    kAccepting,
    kConnecting,
    kConnected,
    kDisconnecting,
    kDisconnected
  };
  static constexpr std::array<std::string_view, 7> kStateNames{"unconnected",
                                                               "reserved",
                                                               "passive_connection_pending",
                                                               "active_connection_pending",
                                                               "connected",
                                                               "disconnect_pending",
                                                               "disconnected"};

  [[nodiscard]] std::string_view state_name() const {
    return kStateNames[static_cast<std::size_t>(state)];
  }
  // Work counts from its post until its completion has been taken.
  std::uint32_t& outstanding(Operation operation) {
    return operation == Operation::kReceive ? receives : requests;
  }

  Pz* pz = nullptr;
  Evd* receive_evd = nullptr;
  Evd* request_evd = nullptr;
  Evd* connect_evd = nullptr;
  EndpointOptions options;
  Id endpoint_id = 0;  // New with each reset, so that late events find nothing
  std::unique_ptr<Endpoint> endpoint;
  State state = State::kUnconnected;
  std::string peer;
  std::uint16_t port = 0;
  std::uint32_t requests = 0;
  std::uint32_t receives = 0;
  std::set<Id> posted;  // Work that has not completed
};

// A public service point, or a reserved one that has an endpoint.
struct Sp : Object {
  std::uint16_t port = 0;
  Evd* evd = nullptr;
  Ep* ep = nullptr;
  Id listener_id = 0;
  std::unique_ptr<Listener> listener;
};

struct Cr : Object {
  std::shared_ptr<Request> request;
  std::string peer;
  std::uint16_t port = 0;
  std::string private_data;
  Id reserved_ep = 0;
};

}  // namespace ibscope::rdma
