#pragma once

#include <deque>
#include <nlohmann/json.hpp>

#include "rdma/cluster.hpp"
#include "rdma/network/link.hpp"

namespace ibscope::sim::network {

// This rank's port of a switch that joins all ranks. Rank n has LID n + 1.
//
// The ranks simulate in rounds that are no longer than a packet takes through the switch, and swap
// packets between rounds. So time is the same for all, and a run does not depend on their speed.
class SwitchPort final : public Node {
 public:
  SwitchPort(Clock& clock, Link& link, rdma::Cluster& cluster);

  Wire produce(std::size_t lane) override;
  void receive(Wire packet) override;

  // The clock may not go past this before the next round.
  [[nodiscard]] std::uint64_t round_end_ns() const { return round_end_ns_; }
  // `wake_ns` is when this rank's script goes on at the latest. If all ranks offer something, this
  // gives the offers.
  std::optional<std::vector<std::string>> next_round(std::uint64_t wake_ns,
                                                     const std::optional<std::string>& offer);

 private:
  Clock& clock_;
  Link& link_;
  rdma::Cluster& cluster_;
  PerLane<std::deque<Wire>> queues_;
  std::vector<nlohmann::json> outgoing_;  // For each rank, times of arrival and packets
  std::uint64_t first_arrival_ns_ = UINT64_MAX;
  std::uint64_t round_end_ns_ = 0;
};

}  // namespace ibscope::sim::network
