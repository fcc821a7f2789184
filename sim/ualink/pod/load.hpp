#pragma once

#include "ualink/pod/pod.hpp"

namespace ibscope::sim::pod {

struct Load {
  enum class Pattern : std::uint8_t { kPairs, kAllToAll, kIncast, kOneToOne };
  static constexpr std::array<std::string_view, 4> kPatternNames{"pairs", "all_to_all", "incast",
                                                                 "one_to_one"};
  enum class Operation : std::uint8_t { kRead, kWrite, kAtomic, kMixed };
  static constexpr std::array<std::string_view, 4> kOperationNames{"read", "write", "atomic",
                                                                   "mixed"};

  Pattern pattern = Pattern::kPairs;
  Operation operation = Operation::kWrite;
  std::uint16_t bytes = kLargestTransfer;
  std::uint64_t count = 1000;  // From each source
  std::uint32_t depth = 64;    // Open at once, at each source
  std::uint32_t src = 0;       // Of one_to_one
  std::uint32_t dst = 0;       // Of that and incast
  std::uint8_t vc = 0;
  Picoseconds patience = 100'000 * kNs;
};

struct LoadResult {
  [[nodiscard]] std::uint64_t answered() const { return completed + failed; }

  std::uint64_t completed = 0;  // Only these count for bytes and latencies
  std::uint64_t failed = 0;     // With an error status
  std::uint64_t missing = 0;    // When patience ran out
  std::uint64_t wrong = 0;      // Reads with other data, and places in memory that ended up wrong
  std::uint64_t bytes = 0;
  Picoseconds time = 0;
  Picoseconds shortest = UINT64_MAX;
  Picoseconds longest = 0;
  double total_latency = 0;
};

// It uses the first 192 KiB of each memory. Throws InputError if a source has too few free tags.
LoadResult run_load(Pod& pod, const Load& load);

}  // namespace ibscope::sim::pod
