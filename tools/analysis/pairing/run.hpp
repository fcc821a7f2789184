#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/pairing/history.hpp"
#include "analysis/transport/flow_key.hpp"

namespace ibscope::analysis {

struct Flow;
struct Run;
// Runs between two hosts, by the one that sends them.
using Sides = std::array<std::vector<std::shared_ptr<Run>>, 2>;

// Runs that could be paired in more than one way.
struct Rivals {
  std::vector<std::weak_ptr<const Run>> runs;  // None if they are too many to compare
};

// The runs of one service between two addresses.
struct HostPair {
  // Those whose partner may yet change.
  Sides unsettled;
  std::array<bool, 2> has_sent{};
  std::array<std::uint64_t, 2> messages_sent_once{};  // The sum over each side's runs
  bool is_loopback = false;  // Both addresses are the same, so a side says nothing

  // In packets of connections since the start of the trace.
  std::uint64_t weighed_at = 0;
  std::uint64_t stale_at = 0;    // Enough has come by then to be worth the time of weighing again
  std::uint64_t decided_to = 0;  // The pairs hold for the packets up to here
};

// The packets from one address to one QP, for as long as one program uses that QP.
struct Run {
  // How far its requests have got.
  struct Requests {
    Psn first = 0;
    std::uint64_t first_digest = 0;  // Of the packet with that PSN
    Psn last_message = 0;            // Where the latest message starts
    Psn next = 0;                    // After the highest
    Psn slack = 0;                   // How much higher that may be, after a read
    Progress at;                     // Of the latest, even if that was a retry
    // A requester that gets no answer begins again at its first request. Then this is 0 for good.
    std::uint64_t messages_sent_once = 0;
    bool has_begun_again = false;
  };
  // How far its responses have got.
  struct Responses {
    std::uint64_t since = 0;  // The number of the first among the packets of connections
    Psn highest = 0;
    std::uint32_t msn = 0;
  };
  struct Partner {
    FlowKey key;
    std::uint64_t id = 0;  // 0 if the CM or the user has named the QP, whichever run it is in
  };

  [[nodiscard]] bool is_open() const { return rivals != nullptr; }
  // Nothing has come from its peer's address, yet QPs go on sending there as if it answered.
  [[nodiscard]] bool is_answered_unseen() const {
    constexpr std::uint64_t kFewMessages = 8;
    return !hosts->is_loopback && !hosts->has_sent[side ^ 1] &&
           hosts->messages_sent_once[side] > kFewMessages;
  }

  FlowKey key;
  std::uint64_t id = 0;  // Its first frame
  HostPair* hosts = nullptr;
  std::uint8_t side = 0;
  std::uint8_t dir = 0;
  std::optional<std::uint16_t> udp_port;
  Progress last;                  // At its latest packet
  std::uint64_t last_number = 0;  // Among the packets of connections
  std::optional<std::uint64_t> ended_frame;
  std::optional<Requests> requests;
  std::optional<Responses> responses;

  std::optional<Partner> partner;
  std::shared_ptr<const Rivals> rivals;  // While the packets leave its partner open
  bool is_final = false;                 // Its partner will not change, so it keeps no history
  bool is_listed = false;                // In its hosts' `unsettled`
  History history;
  mutable Flow* flow = nullptr;  // The one whose run this is, so that it need not be looked up
};

}  // namespace ibscope::analysis
