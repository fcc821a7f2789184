#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rdma/cluster.hpp"
#include "rdma/status.hpp"

// What the exerciser needs of an RDMA stack. The Session checks states, bounds and lifetimes, so a
// backend need not. Everything throws Failure.
namespace ibscope::rdma {

using Id = std::uint64_t;
using Memory = std::span<std::uint8_t>;

inline constexpr std::size_t kMostPrivateBytes = 56;
inline constexpr std::uint32_t kAtomicBytes = 8;
inline constexpr std::uint32_t kDatagramKey = 0x11111111;
// Reads and atomics that are on their way at once.
inline constexpr std::uint8_t kMostReads = 16;
// As an RNR retry count.
inline constexpr std::uint8_t kForEver = 7;

struct Access {
  bool local_write = true;
  bool remote_read = true;
  bool remote_write = true;  // With remote_read, atomics too
};

struct Region {
  virtual ~Region() = default;

  std::uint64_t address = 0;
  std::uint32_t local_key = 0;
  std::uint32_t remote_key = 0;
};

struct DatagramAddress {
  std::uint16_t lid = 0;
  std::array<std::uint8_t, 16> gid{};
  std::uint32_t qp = 0;
  std::uint32_t key = kDatagramKey;
};

enum class Operation : std::uint8_t { kSend, kReceive, kWrite, kRead, kFetchAdd, kCompareSwap };
inline constexpr std::array<std::string_view, 6> kOperationNames{
    "send", "recv", "rdma_write", "rdma_read", "fetch_add", "cmp_swap"};

struct Work {
  [[nodiscard]] bool is_atomic() const { return operation >= Operation::kFetchAdd; }
  // Whether its data comes in a response.
  [[nodiscard]] bool fetches() const { return operation >= Operation::kRead; }

  Id id = 0;
  Operation operation = Operation::kSend;
  Memory memory;
  std::uint32_t local_key = 0;
  std::uint64_t remote_address = 0;
  std::uint32_t remote_key = 0;
  std::optional<std::uint32_t> immediate;
  std::uint64_t operand = 0;  // To add or to swap in
  std::uint64_t compare = 0;
  std::optional<DatagramAddress> to;
};

struct EndpointOptions {
  bool datagram = false;
  std::uint32_t depth = 256;  // Of each queue
  std::optional<std::uint32_t> mtu;
  std::uint8_t service_level = 0;
  std::optional<std::uint8_t> ack_timeout;  // 4.096 us times two to the power of it
  std::uint8_t retries = 7;
  std::uint8_t rnr_retries = kForEver;
  std::uint8_t rnr_timer = 6;  // The code of an RNR NAK: 80 us
  std::optional<std::uint32_t> first_psn;
};

// A connection that another side has asked for.
class Request {
 public:
  virtual ~Request() = default;
  virtual void reject() = 0;
};

class Endpoint {
 public:
  virtual ~Endpoint() = default;
  virtual void connect(const std::string& address, std::uint16_t port,
                       const std::string& private_data) = 0;
  virtual void accept(Request& request, const std::string& private_data) = 0;
  // Posted work is flushed. It may be called again, and while connecting.
  virtual void disconnect() = 0;
  virtual void post(const Work& work) = 0;
  // Of a reliable endpoint, only the QP counts.
  [[nodiscard]] virtual DatagramAddress address() const = 0;
};

class Zone {
 public:
  virtual ~Zone() = default;
  virtual std::unique_ptr<Region> register_memory(Memory memory, Access access) = 0;
  virtual std::unique_ptr<Endpoint> create_endpoint(Id id, const EndpointOptions& options) = 0;
};

struct Listener {
  virtual ~Listener() = default;
};

class Adapter {
 public:
  virtual ~Adapter() = default;
  virtual std::unique_ptr<Zone> create_zone() = 0;
  virtual std::unique_ptr<Listener> listen(Id id, std::uint16_t port) = 0;

  std::string address;  // What others connect to
  std::uint32_t mtu = 0;
};

struct Event {
  enum class Type : std::uint8_t {
    kCompletion,
    kRequest,
    kEstablished,
    kRejected,
    kNoListener,
    kUnreachable,
    kTimedOut,
    kDisconnected,
    kBroken,
    kSoftware,
  };
  static constexpr std::array<std::string_view, 10> kTypeNames{
      "completion",  "request",   "established",  "peer_rejected", "non_peer_rejected",
      "unreachable", "timed_out", "disconnected", "broken",        "software"};

  Type type = Type::kCompletion;
  Id id = 0;  // Of the work, the listener or the endpoint
  Outcome outcome = Outcome::kSuccess;
  std::uint32_t bytes = 0;  // That were received
  std::optional<std::uint32_t> immediate;
  std::string private_data;
  std::string peer;
  std::shared_ptr<Request> request;
};

class Backend {
 public:
  explicit Backend(Cluster& ranks) : cluster(ranks) {}
  virtual ~Backend() = default;

  virtual std::vector<std::string> adapter_names() = 0;
  virtual std::unique_ptr<Adapter> open(const std::string& name) = 0;

  virtual std::uint64_t now_ns();
  // Lets a little time pass, at most until the deadline. What happens is added to `events`.
  virtual void progress(std::uint64_t deadline_ns) = 0;
  // Gives what each rank gave, once all have called it. `is_last` says that this rank has ended.
  virtual std::vector<std::string> gather(const std::string& mine, bool is_last);

  Cluster& cluster;
  std::deque<Event> events;
};

// Both load a module, and throw IoError if that or an adapter is missing.
std::unique_ptr<Backend> open_verbs(Cluster& cluster);
std::unique_ptr<Backend> open_dat(Cluster& cluster);
// Each of those modules defines it.
extern "C" Backend* ibscope_open_backend(Cluster& cluster);

// For a backend that polls: spins at first, and then naps, so that others get the CPU.
class Pause {
 public:
  void after_poll(bool found_something);

 private:
  std::uint32_t empty_polls_ = 0;
};

}  // namespace ibscope::rdma
