#pragma once

#include <map>

#include "rdma/session.hpp"

namespace ibscope::rdma {

enum class Pattern : std::uint8_t { kPairs, kAllToAll, kIncast };
inline constexpr std::array<std::string_view, 3> kPatternNames{"pairs", "all_to_all", "incast"};

struct Load {
  Pattern pattern = Pattern::kPairs;
  Operation operation = Operation::kSend;  // Or a write or a read
  std::uint64_t size = 0;
  std::uint32_t depth = 1;
  std::uint64_t count = 1;       // Of each flow
  std::uint64_t timeout_ns = 0;  // For each step
};

// Of all ranks together.
struct LoadResult {
  // In nanoseconds, less than 1% below the exact value.
  [[nodiscard]] std::uint64_t latency(double share) const;

  std::size_t nodes = 0;
  std::size_t flows = 0;
  std::uint64_t messages = 0;
  std::uint64_t verified = 0;
  std::uint64_t elapsed_ns = 0;
  std::map<std::uint64_t, std::uint64_t> latencies;  // How many had each
};

// The nodes are the ranks or, without a launcher, two adapters. All ranks must call it alike.
LoadResult run_load(Session& session, const Load& load);

}  // namespace ibscope::rdma
