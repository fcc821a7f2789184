#pragma once

#include <cstdint>
#include <vector>

#include "analysis/packet.hpp"
#include "analysis/progress.hpp"
#include "analysis/psn.hpp"

namespace ibscope::analysis {

// What was sent to a QP whose partner is not settled, in as much detail as tells partners apart.
struct History {
  // Packets of one message with consecutive PSNs, up to one that asks for an answer.
  struct Request {
    Psn first = 0;
    Psn last = 0;  // Of a read, the highest that its response can take
    std::uint64_t first_frame = 0;
    std::uint64_t first_ns = 0;
    std::uint64_t retry_frame = 0;  // The latest, if it was sent again
    Progress at;                    // Of its last packet
    // Messages that have ended up to here. Two counts compare only if no PSN is missing between
    // them, so that their `holes` are equal.
    std::uint32_t messages = 0;
    std::uint32_t holes = 0;
    std::optional<std::uint32_t> read_bytes;
    Operation operation = Operation::kSend;
    bool ends = false;
    bool wants_answer = false;
  };

  // An ACK or NAK, or consecutive packets of a read's response.
  struct Response {
    enum class Type : std::uint8_t { kAcknowledge, kOutOfSequence, kRefusal, kRead, kAtomic };

    Psn first = 0;
    Psn last = 0;
    std::uint64_t frame = 0;
    std::uint64_t time_ns = 0;
    std::uint64_t end_ns = 0;      // Of its last packet
    std::uint64_t watched_ns = 0;  // For how long before it the capture has missed nothing
    std::uint32_t msn = 0;
    std::uint32_t bytes = 0;
    Type type = Type::kAcknowledge;
    bool starts = false;
    bool ends = false;
  };

  void add_request(const Packet& packet, const Progress& now);
  void add_response(const Packet& packet, std::uint64_t watched_ns);
  // Keeps the latest request all the same, since its answer may be slow.
  void forget_before(const Progress& then);

  // The last request that starts at or before the PSN, or null.
  [[nodiscard]] const Request* at_or_before(Psn psn) const;
  [[nodiscard]] std::size_t size() const { return requests.size() + responses.size(); }

  std::vector<Request> requests;  // By PSN, each as it was first sent
  std::vector<Response> responses;
};

}  // namespace ibscope::analysis
