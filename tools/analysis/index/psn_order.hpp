#pragma once

#include <map>
#include <tuple>

#include "analysis/packet.hpp"
#include "analysis/psn.hpp"

namespace ibscope::analysis {

// Where a packet's PSN lies among those that went to its QP before.
class PsnOrder {
 public:
  enum class Place : std::uint8_t { kInOrder, kSentAgain, kOutOfOrder };
  static constexpr std::array<std::string_view, 3> kPlaceNames{"", "sent again", "out of order"};

  // `gaps` counts the capture's gaps before the packet. What one hides was not skipped.
  Place add(const Packet& packet, std::uint64_t gaps);

 private:
  struct Flow {
    Psn next = 0;
    Psn skipped_from = 0;  // The latest PSNs that were passed over, and have not come since
    Psn skipped_to = 0;
    bool may_skip = true;
    std::uint64_t gaps = 0;
  };

  // By card, receiver, sender, and whether they are read responses.
  std::map<std::tuple<std::uint8_t, Endpoint, Address, bool>, Flow> flows_;
};

}  // namespace ibscope::analysis
