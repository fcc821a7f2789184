#pragma once

#include <cstdint>

namespace ibscope::sim {

// Simulated time. Idle time that a bench skips with a time step does not add to it.
using Femtoseconds = std::int64_t;
inline constexpr Femtoseconds kNanosecond = 1'000'000;

}  // namespace ibscope::sim
