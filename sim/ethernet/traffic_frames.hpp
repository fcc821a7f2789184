#pragma once

#include <cstdint>
#include <vector>

#include "ethernet/traffic.hpp"

// The frames of generated traffic.
namespace ibscope::ethernet {

// Adapters send CNPs on a priority of their own, so that they pass the traffic that is congested.
inline constexpr std::uint8_t kCnpPriority = 6;

// The same transport packet as RoCE, between the hosts that have those LIDs as their numbers.
std::vector<std::uint8_t> roce_frame(Bytes infiniband_packet, sim::Medium::Purpose purpose,
                                     const RoceOptions& options);

std::vector<std::uint8_t> pause_frame(std::uint32_t host, std::uint16_t quanta,
                                      const RoceOptions& options);

}  // namespace ibscope::ethernet
