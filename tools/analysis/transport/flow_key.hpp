#pragma once

#include <compare>
#include <cstddef>

#include "analysis/packet.hpp"

namespace ibscope::analysis {

// Names the packets from one address to one QP.
struct FlowKey {
  struct Hash {
    std::size_t operator()(const FlowKey& key) const {
      constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
      std::uint64_t hash = key.dst.qp.value_or(0);
      for (const Address& address : {key.dst.address, key.src})
        hash = (hash * kOdd + address.high) * kOdd + address.low;
      return hash;
    }
  };

  static FlowKey of(const Packet& packet) {
    return {packet.dst, packet.src.address, packet.role.service};
  }

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the implied `!= 0` for a pointer.
  std::strong_ordering operator<=>(const FlowKey&) const = default;

  Endpoint dst;
  Address src;
  Service service = Service::kRc;
};

}  // namespace ibscope::analysis
