#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/listener.hpp"

namespace ibscope::analysis {

// A PSN that does not wrap.
using Psn = std::int64_t;
inline constexpr Psn kPsnCount = Psn{1} << protocol::kBthPsn.bits;

constexpr Psn unwrap(std::uint32_t psn, Psn near) {
  return near + ((psn - near + kPsnCount / 2) & (kPsnCount - 1)) - kPsnCount / 2;
}
constexpr Psn wrapped(Psn psn) { return psn & (kPsnCount - 1); }

struct Flow;

// Request packets with consecutive PSNs, and what answered them. Where a packet is missing, a
// message is two of these until it is sent again.
struct Message {
  [[nodiscard]] bool has_request() const { return last_psn >= first_psn; }
  [[nodiscard]] bool is_whole() const { return has_start && has_end; }

  Row row;
  Flow* flow = nullptr;
  Operation operation = Operation::kAcknowledge;
  Psn first_psn = 0;
  Psn last_psn = -1;
  bool has_start = false;
  bool has_end = false;
  std::uint64_t bytes = 0;
  std::vector<std::uint8_t> data;  // The first of them, until it is delivered

  std::uint64_t address = 0;  // Of RDMA and atomics
  std::uint32_t key = 0;
  std::uint32_t dma_length = 0;
  std::optional<std::uint64_t> fetched;  // By an atomic
  std::string ending;                    // Immediate data, or the key to invalidate

  // Of a read. While the MTU is unknown, its last PSN may be as high as `furthest_psn`.
  Psn furthest_psn = -1;
  Psn next_response = 0;
  Psn asked_from = 0;
  bool lost_response = false;  // `next_response` has been passed over

  bool wants_answer = false;
  bool answered = false;
  std::optional<std::uint32_t> fatal_nak;
  std::optional<std::uint64_t> answered_ns;
  std::uint64_t asked_ns = 0;
  std::uint64_t gaps = 0;   // Context::gaps when it was last asked
  std::uint64_t round = 0;  // The last of its flow's in which it was sent again
  std::optional<std::uint64_t> settled_frame;
};

// The packets from one address to one QP.
struct Flow {
  struct Key {
    // NOLINTNEXTLINE(modernize-use-nullptr): it takes the implied `!= 0` for a pointer.
    std::strong_ordering operator<=>(const Key&) const = default;

    Endpoint dst;
    Address src;
    Service service = Service::kRc;
  };

  [[nodiscard]] Endpoint src() const {
    return {key.src, peer != nullptr ? peer->key.dst.qp : std::nullopt};
  }

  Key key;
  std::shared_ptr<Connection> connection;
  Flow* peer = nullptr;  // The other way
  bool began = true;     // It is the first of the two
  Connection::End sent;

  // Of its requests.
  std::map<Psn, std::list<Message>::iterator> messages;  // By first PSN
  bool started = false;
  Psn next = 0;       // After the highest so far
  Psn slack = 0;      // How much higher it may be, after a read of unknown length in packets
  Psn cursor = 0;     // After the latest
  Psn acked = 0;      // All below it are acknowledged
  Psn requested = 0;  // The latest request, and its time
  std::uint64_t requested_ns = 0;
  std::optional<Operation> in_progress;  // The message that `next` must continue
  std::uint64_t losses = 0;              // Context::losses when `next` was set
  std::uint64_t round = 0;               // How often the requester has gone back
  Retry round_cause;
  std::optional<Retry> reason_to_go_back;
  bool failed = false;
};

}  // namespace ibscope::analysis
