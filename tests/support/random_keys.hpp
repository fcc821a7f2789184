#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "random.hpp"
#include "support/records.hpp"

namespace ibscope::testing {

// Different keys that have the same row in each of the first `ways` banks of a default table. Keys
// 2n and 2n + 1 have the same row in all banks, which no third key can have.
std::vector<std::uint64_t> colliding_keys(Random& random, std::size_t count,
                                          std::uint32_t ways = hw::kKeyWays - 1);

// Packets with few different values in their fields, and colliding keys in payload[0:8] and
// payload[8:8]. They come in bursts behind long packets, with silences between. `slot_ns` is the
// time of a short one.
Packets keyed_traffic(Random& random, std::uint64_t slot_ns);

// A trigger with keys, windows and arithmetic for that traffic. It parses, but may not fit a
// device. Each branch cuts its packet to a length of its own, so the trace shows every step.
std::string random_keyed_trigger(Random& random, std::uint64_t slot_ns);

}  // namespace ibscope::testing
