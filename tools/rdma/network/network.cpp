#include "rdma/network/network.hpp"

#include <algorithm>

#include "rdma/network/switch_port.hpp"

namespace ibscope::sim::network {

Network::Network(rdma::Cluster& ranks, LinkSpeed speed, std::uint64_t seed)
    : Backend(ranks), link_(clock_, speed, seed + ranks.rank()) {
  adapters_.emplace_back(clock_, link_, 0, ranks.rank() + 1, seed, events);
  if (ranks.size() == 1) {
    adapters_.emplace_back(clock_, link_, 1, 2, seed, events);
  } else {
    switch_ = std::make_unique<SwitchPort>(clock_, link_, ranks);
  }
}

Network::~Network() = default;

std::vector<std::string> Network::adapter_names() {
  std::vector<std::string> names(adapters_.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = "hca" + std::to_string(i);
  return names;
}

std::unique_ptr<rdma::Adapter> Network::open(const std::string& name) {
  const auto names = adapter_names();
  return adapters_[std::ranges::find(names, name) - names.begin()].open();
}

void Network::progress(std::uint64_t deadline_ns) {
  constexpr int kStepsAtOnce = 1000;
  if (switch_ && clock_.now() >= switch_->round_end_ns() && clock_.next() > clock_.now())
    switch_->next_round(deadline_ns, std::nullopt);
  const std::uint64_t until_ns =
      switch_ ? std::min(deadline_ns, switch_->round_end_ns()) : deadline_ns;
  for (int steps = 0; events.empty() && steps < kStepsAtOnce && clock_.step(until_ns);) ++steps;
}

std::vector<std::string> Network::gather(const std::string& mine, bool is_last) {
  if (!switch_) return {mine};
  for (;;) {
    while (clock_.step(switch_->round_end_ns())) {
    }
    if (auto offers = switch_->next_round(UINT64_MAX, rdma::mark(mine, is_last)))
      return rdma::unmark(cluster, std::move(*offers), is_last);
    cluster.check_for_stop();
  }
}

void Network::settle() {
  constexpr std::uint64_t kQuietNs = 5000;
  constexpr int kMostSpells = 200;
  std::deque<rdma::Event> kept;
  for (int spells = 0, quiet = 0; quiet < 2 && spells < kMostSpells; ++spells) {
    for (const std::uint64_t until_ns = clock_.now() + kQuietNs; clock_.now() < until_ns;) {
      // An event would end the wait.
      std::ranges::move(events, std::back_inserter(kept));
      events.clear();
      progress(until_ns);
    }
    quiet = link_.is_busy() ? 0 : quiet + 1;
  }
  events.insert(events.begin(), kept.begin(), kept.end());
}

}  // namespace ibscope::sim::network
