#pragma once

#include <vector>

#include "ualink/pod/parameters.hpp"

namespace ibscope::sim::pod {

// In ReqAttr.
enum Atomic : std::uint8_t { kAdd, kCompareSwap };
enum Status : std::uint8_t { kSuccess = 0, kAbort = 2, kBadAddress = 3 };

// Credits of UPLI that a message has spent, and its receiver gives back.
struct Loan {
  static constexpr std::uint8_t kPool = kVcs;

  upli::Channel channel = upli::Channel::kRequest;
  std::uint8_t account = 0;  // A VC, or kPool
  std::uint8_t beats = 0;
};

// A link has a buffer for each VC of requests, and for each VC of responses.
inline constexpr std::uint32_t kLanes = 2 * kVcs;

// A request or a response, with its data.
struct Message {
  [[nodiscard]] bool is_request() const { return channel == upli::Channel::kRequest; }
  [[nodiscard]] std::uint32_t lane() const { return (is_request() ? 0 : kVcs) + vc; }
  [[nodiscard]] std::uint32_t data_beats() const {
    return divide_up(static_cast<std::uint32_t>(data.size()), upli::kDataBytes);
  }
  // What it takes of a buffer, in TL flits.
  [[nodiscard]] std::uint32_t cost() const { return 1 + data_beats(); }

  upli::Channel channel = upli::Channel::kRequest;
  std::uint8_t command = 0;
  std::uint8_t attributes = 0;
  std::uint8_t status = 0;
  std::uint8_t vc = 0;
  std::uint16_t tag = 0;
  std::uint16_t src = 0;  // A response swaps these
  std::uint16_t dst = 0;
  std::uint16_t bytes = 4;  // Of the transfer
  std::uint64_t address = 0;
  std::vector<std::uint8_t> data;

  // These do not cross a link.
  std::array<Loan, 2> loans{};
  Picoseconds ready = 0;  // Since when it waits for a link
};

}  // namespace ibscope::sim::pod
