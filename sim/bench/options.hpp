#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "link/pins.hpp"

namespace ibscope::sim {

struct BusOptions {
  std::uint64_t latency_ns = 200;              // From a request's last beat to its answer
  double stall_share = 0;                      // Of the time, the bus takes nothing; below 1
  std::uint64_t stall_ns = 0;                  // Length of each stall; 0 for one cycle
  std::optional<std::uint64_t> refused_burst;  // This burst of a run, counted from 0, gets SLVERR
};

// The two Verilated builds of the core. The small one has half the trigger's capacity.
enum class Build : std::uint8_t { kFull, kSmall };

struct BenchOptions {
  BusOptions bus;
  std::uint64_t seed = 1;
  std::string waves;        // An FST file, or empty
  std::string description;  // What the board's ROM has at hw::kDescriptionAddress
  PinChanges pins;
  bool stop_at_end = true;  // Raise the stop input when the replay ends
  // The stop waits for the last of `pins`, and then for the time-outs that are due within so long.
  std::optional<std::uint64_t> timer_wait_ns;
  Build build = Build::kFull;
  bool calendar = true;          // The board dates each run as the replay does
  bool awkward_control = false;  // See AxiLiteMaster
  bool random_start = true;      // Flip-flops and memories start as the seed says, or else at 0
  // With 2, a front end with lanes runs ahead on a thread of its own. That changes no result. By
  // default it does so if the process may use two cores.
  std::optional<unsigned> threads;
};

}  // namespace ibscope::sim
