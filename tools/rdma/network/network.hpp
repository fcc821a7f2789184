#pragma once

#include <deque>
#include <memory>

#include "rdma/network/hca.hpp"

namespace ibscope::sim::network {

class SwitchPort;

// The backend `model`: two adapters on a link or, for a rank, one adapter on a link to a switch.
// Its time passes only while a script waits.
class Network final : public rdma::Backend {
 public:
  Network(rdma::Cluster& ranks, LinkSpeed speed, std::uint64_t seed);
  ~Network() override;

  std::vector<std::string> adapter_names() override;
  std::unique_ptr<rdma::Adapter> open(const std::string& name) override;
  std::uint64_t now_ns() override { return clock_.now(); }
  void progress(std::uint64_t deadline_ns) override;
  std::vector<std::string> gather(const std::string& mine, bool is_last) override;

  Link& link() { return link_; }
  // Lets what is on its way arrive, and be answered, but does not wait for any time-out.
  void settle();

 private:
  Clock clock_;
  Link link_;
  std::deque<Hca> adapters_;
  std::unique_ptr<SwitchPort> switch_;
};

}  // namespace ibscope::sim::network
