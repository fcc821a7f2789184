#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/listener.hpp"
#include "analysis/pairing/run.hpp"
#include "analysis/transport/message_index.hpp"

namespace ibscope::analysis {

struct Flow;

// Request packets with consecutive PSNs, and what answered them. Where a packet is missing, a
// message is two of these until it is sent again.
struct Message {
  Message(Flow& in, Psn psn) : flow(&in), first_psn(psn), last_psn(psn - 1) {}

  [[nodiscard]] bool has_request() const { return last_psn >= first_psn; }
  [[nodiscard]] bool is_whole() const { return has_start && has_end; }
  [[nodiscard]] bool has_sure_peer() const;
  void name_operation() {
    if (const std::string_view name = name_in(kOperationNames, operation); row.operation != name)
      row.operation = name;
  }

  // The packet that completed it.
  struct Answer {
    std::uint64_t time_ns = 0;
    std::uint64_t run = 0;     // The responder's
    bool has_its_psn = false;  // Otherwise it is a later packet's, and covers this one too
    bool follows_gap = false;
  };

  Row row;
  std::list<Message>::iterator node;  // Its own
  Flow* flow;
  Operation operation = Operation::kAcknowledge;
  Psn first_psn;
  Psn last_psn;
  bool has_start = false;
  bool has_end = false;
  std::uint64_t bytes = 0;
  std::vector<std::uint8_t> data;  // The first of them, until it is delivered

  bool has_address = false;  // Of RDMA and atomics, unless the capture has cut it off
  std::uint64_t address = 0;
  std::uint32_t key = 0;
  std::optional<std::uint32_t> dma_length;  // Unless the capture has cut it off
  std::optional<std::uint64_t> fetched;     // By an atomic
  std::string ending;                       // Immediate data, or the key to invalidate

  // Of a read. While the MTU is unknown, its last PSN may be as high as `furthest_psn`.
  Psn furthest_psn = -1;
  Psn next_response = 0;
  bool was_asked_again = false;  // So a response may start in its middle
  bool lost_response = false;    // `next_response` has been passed over

  // It came after a read of unknown length in packets, so PSNs may be missing before it.
  bool follows_read = false;

  bool wants_answer = false;
  bool answered = false;
  std::optional<std::uint32_t> fatal_nak;
  std::optional<Answer> answer;
  std::uint64_t asked_ns = 0;
  Wait wait;                // Since it was last asked, or part of its response came
  bool is_overdue = false;  // It is kept past the limit of open messages
  std::uint64_t round = 0;  // The last of its flow's in which it was sent again
  std::optional<std::uint64_t> settled_frame;
};

// The packets from one address to one QP.
struct Flow {
  // The QP is left out while it is only a guess.
  [[nodiscard]] Endpoint src() const {
    return {key.src, peer != nullptr && !is_open() ? peer->key.dst.qp : std::nullopt};
  }
  [[nodiscard]] bool is_open() const { return run && run->is_open(); }

  FlowKey key;
  std::shared_ptr<const Run> run;  // Null until it has a packet
  std::uint64_t first_frame = 0;
  std::uint64_t parted_frame = 0;  // When a guess at its peer was last taken back
  std::shared_ptr<Connection> connection;
  Flow* peer = nullptr;  // The other way
  bool began = true;     // It is the first of the two
  Connection::End sent;

  // Of its responses.
  struct Response {
    std::uint32_t psn = 0;
    std::uint64_t losses = 0;  // Context::losses then
  };
  std::optional<Response> response;
  std::optional<Response> previous_response;

  // Of its requests.
  MessageIndex messages;
  bool started = false;
  Psn next = 0;       // After the highest so far
  Psn slack = 0;      // How much higher it may be, after a read of unknown length in packets
  Psn cursor = 0;     // After the latest
  Psn acked = 0;      // All below it are acknowledged
  Psn requested = 0;  // The latest request, and its time
  std::uint64_t requested_ns = 0;
  bool knows_opcode = true;              // Of the packet before `next`
  std::optional<Operation> in_progress;  // The message that `next` must continue
  std::optional<std::uint64_t> losses;   // Context::losses when `next` was set
  Progress answered;                     // At the latest response to it
  std::uint64_t round = 0;               // How often the requester has gone back
  Retry round_cause;
  std::optional<Retry> reason_to_go_back;
  std::uint64_t skip_frame = 0;  // Of the latest request or response that passed over a PSN
  bool failed = false;
  bool has_overdue = false;  // One of its messages is_overdue
};

}  // namespace ibscope::analysis
