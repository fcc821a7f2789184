#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "analysis/endpoint.hpp"
#include "ibscope/protocol/fields.hpp"

// The signs of congestion on a link: marks, the notifications that answer them, and pauses.
namespace ibscope::analysis {

inline constexpr std::size_t kPriorities = 8;
inline constexpr std::size_t kCodePoints = 64;

// What the rules about congestion allow, and what a trace cannot tell them.
struct CongestionOptions {
  bool pairs_marks = false;  // With their notifications. That takes a level of the transport
  // A notification answers a mark within this time, and stands for the marks that follow it as
  // long.
  std::uint64_t cnp_within_ns = 1'000'000;
  std::optional<std::uint64_t> pause_allowance_ns;  // By default it depends on the rate
  // By DSCP. Empty where the user has not said.
  std::array<std::optional<std::uint8_t>, kCodePoints> priorities{};
};

// A CNP, or another packet with BECN. It goes to the QP whose packets were marked.
struct Notification {
  std::uint64_t frame = 0;
  std::uint64_t time_ns = 0;
  bool is_cnp = false;
  // The flow that it is about, which goes the other way. The receiver's QP may be unknown.
  std::uint8_t flow_dir = 0;
  Endpoint sender;
  Endpoint receiver;
  // From the oldest mark that had no answer yet, if there is one.
  std::optional<std::uint64_t> delay_ns;
};

// What a pause frame asks of the sender in the other direction, for one priority.
struct Pause {
  static constexpr std::uint8_t kWholeLink = kPriorities;

  std::uint64_t frame = 0;
  std::uint64_t time_ns = 0;
  std::uint8_t dir = 0;  // The one that is paused
  bool dir_is_guess = false;
  std::uint8_t priority = kWholeLink;
  std::uint32_t quanta = 0;                  // 0 ends the pause that is running
  std::optional<std::uint64_t> duration_ns;  // Unless the link's rate is unknown
};

// Whether a switch has marked a packet of the transport, with FECN or as its network does.
bool is_marked(const protocol::Subject& subject);
// Whether it is a CNP, or has BECN.
bool is_notification(const protocol::Subject& subject);

}  // namespace ibscope::analysis
