#pragma once

#include <cstdint>
#include <vector>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::ethernet {

struct PauseRequest {
  std::uint8_t priority = 0;  // Or analysis::Pause::kWholeLink
  std::uint32_t quanta = 0;
};

// What a pause or PFC frame asks for, as far as it was captured. Empty for any other frame.
std::vector<PauseRequest> pause_requests(const protocol::Subject& frame);

// How long so many quanta last.
std::uint64_t quanta_ns(double quanta, double bits_per_second);

// The frame's address in that field; 0 if it lacks it.
std::uint64_t mac_in(const protocol::Subject& frame, const protocol::HeaderField& field);

}  // namespace ibscope::ethernet
