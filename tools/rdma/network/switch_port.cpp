#include "rdma/network/switch_port.hpp"

#include "ibscope/protocol/packet.hpp"

namespace ibscope::sim::network {
namespace {

using nlohmann::json;

constexpr std::uint64_t kSwitchNs = 1000;
constexpr std::uint8_t kTowardsAdapter = 1;

}  // namespace

SwitchPort::SwitchPort(Clock& clock, Link& link, rdma::Cluster& cluster)
    : clock_(clock), link_(link), cluster_(cluster), outgoing_(cluster.size()) {
  link.attach(kTowardsAdapter, *this);
}

Wire SwitchPort::produce(std::size_t lane) {
  if (queues_[lane].empty()) return {};
  Wire packet = std::move(queues_[lane].front());
  queues_[lane].pop_front();
  return packet;
}

void SwitchPort::receive(Wire packet) {
  const std::size_t rank = protocol::read_field(packet, protocol::kLrhDlid) - 1;
  if (rank >= outgoing_.size()) return;
  first_arrival_ns_ = std::min(first_arrival_ns_, clock_.now() + kSwitchNs);
  outgoing_[rank].push_back(
      json::array({clock_.now() + kSwitchNs, json::binary(std::move(packet))}));
}

std::optional<std::vector<std::string>> SwitchPort::next_round(
    std::uint64_t wake_ns, const std::optional<std::string>& offer) {
  const std::uint64_t own_next_ns =
      std::min({wake_ns, clock_.next(), std::exchange(first_arrival_ns_, UINT64_MAX)});
  std::vector<std::string> messages(cluster_.size());
  for (std::size_t rank = 0; rank < messages.size(); ++rank) {
    json::to_msgpack(json::array({own_next_ns, offer ? json(*offer) : json(),
                                  std::exchange(outgoing_[rank], {})}),
                     messages[rank]);
  }
  std::uint64_t next_ns = UINT64_MAX;
  std::vector<std::string> offers;
  for (const std::string& text : cluster_.exchange(std::move(messages))) {
    json message = json::from_msgpack(text);
    next_ns = std::min<std::uint64_t>(next_ns, message[0]);
    if (message[1].is_string()) offers.push_back(message[1]);
    for (json& entry : message[2]) {
      clock_.after(
          entry[0].get<std::uint64_t>() - clock_.now(),
          [this, packet = Wire(std::move(entry[1].get_binary()))]() mutable {
            queues_[protocol::read_field(packet, protocol::kLrhVl)].push_back(std::move(packet));
            link_.wake(kTowardsAdapter);
          });
    }
  }
  const bool all_offer = offers.size() == cluster_.size();
  round_end_ns_ = (all_offer ? clock_.now() : std::max(next_ns, clock_.now())) + kSwitchNs;
  return all_offer ? std::optional(offers) : std::nullopt;
}

}  // namespace ibscope::sim::network
