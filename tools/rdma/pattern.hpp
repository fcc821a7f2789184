#pragma once

#include <optional>

#include "rdma/backend.hpp"

namespace ibscope::rdma {

// Bytes that depend on the seed and on their place, so that stale or shifted data shows.
void fill_pattern(Memory memory, std::uint64_t seed);
// Where the memory first differs from that, if it does.
std::optional<std::size_t> find_difference(Memory memory, std::uint64_t seed);

}  // namespace ibscope::rdma
