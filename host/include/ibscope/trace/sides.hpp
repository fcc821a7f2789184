#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ibscope/protocol/front_end.hpp"

namespace ibscope::trace {

// Finds the directions in a capture that puts all packets into direction 0, as ibdump and mirror
// ports do. One direction of a real link never carries a packet to an address that has sent in it,
// so a capture that has true directions keeps them.
//
// The first packet's sender is on side 0, and its receiver on side 1. One of the two is the host
// that was captured on, so that gives a direction to its packets with all other hosts too.
class Sides {
 public:
  // `record.dir` is what the file says.
  std::uint8_t direction_of(const Record& record) {
    has_own_directions_ |= record.dir != 0 || record.kind == Kind::kLinkPacket;
    return has_own_directions_ ? record.dir : infer(record);
  }
  // For a network capture that says nothing. A frame that `is_decisive` has the side of its network
  // addresses. Any other follows the frames that its sender, or else its receiver, has sent before.
  std::uint8_t direction_by(const protocol::Addresses& addresses, bool is_decisive);

 private:
  // A port on the link, with its side in the lowest bit. The latest one wins its place.
  std::uint64_t& entry_for(std::uint64_t port) { return ports_[port % ports_.size()]; }
  std::optional<std::uint8_t> side_of(std::uint64_t port);
  void note(std::uint64_t port, std::uint8_t side);
  std::uint8_t infer(const Record& record);
  std::uint8_t infer_directed_route(const Record& record);

  std::array<std::uint64_t, 31> ports_{};
  std::uint8_t sides_in_use_ = 0;  // One bit for each
  std::array<std::uint8_t, 16> first_sender_{};
  std::array<std::uint8_t, 16> first_receiver_{};
  std::uint8_t address_bytes_ = 0;  // 0 before the first packet
  bool has_own_directions_ = false;
  bool has_both_ways_ = false;
  bool has_directed_request_ = false;
};

}  // namespace ibscope::trace
