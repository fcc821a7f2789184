#include "rdma/network/arbiter.hpp"

#include "ibscope/protocol/constants.hpp"

namespace ibscope::sim::network {

std::optional<std::size_t> Arbiter::Turn::take(const PerLane<std::uint32_t>& weights,
                                               const PerLane<std::uint32_t>& ready) {
  for (std::size_t step = 0; step <= kDataLanes; ++step) {
    const std::size_t candidate = (lane + step) % kDataLanes;
    const std::uint32_t spent = step == 0 ? used : 0;
    if (ready[candidate] == 0 || spent >= weights[candidate]) continue;
    lane = candidate;
    used = spent + ready[candidate];
    return lane;
  }
  return std::nullopt;
}

std::optional<std::size_t> Arbiter::choose(const Arbitration& tables,
                                           const PerLane<std::uint32_t>& ready) {
  constexpr std::uint32_t kBlocksPerLimit = 4096 / protocol::kCreditBlockBytes;
  const bool low_is_due = tables.high_limit != Arbitration::kNoLimit && high_blocks_ != 0 &&
                          high_blocks_ >= tables.high_limit * kBlocksPerLimit;
  for (const bool is_high : {!low_is_due, low_is_due}) {
    const auto lane = is_high ? high_.take(tables.high, ready) : low_.take(tables.low, ready);
    if (!lane) continue;
    high_blocks_ = is_high ? high_blocks_ + ready[*lane] : 0;
    return lane;
  }
  return std::nullopt;
}

}  // namespace ibscope::sim::network
