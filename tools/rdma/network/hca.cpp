#include "rdma/network/hca.hpp"

#include "ibscope/protocol/constants.hpp"
#include "rdma/network/queue_pair.hpp"

namespace ibscope::sim::network {

struct Hca::Registration final : rdma::Region {
  Registration(Hca& owner, const rdma::Zone& domain, rdma::Memory bytes, rdma::Access rights)
      : hca(owner), zone(domain), memory(bytes), access(rights) {
    // Not the real address, so that a seed gives the same trace each time.
    constexpr std::uint64_t kPage = 4096;
    address = (std::uint64_t{++hca.regions_} << 32) +
              reinterpret_cast<std::uintptr_t>(bytes.data()) % kPage;
    local_key = remote_key = hca.regions_ << 8 | static_cast<std::uint8_t>(hca.random.bits());
    hca.keys_[remote_key] = this;
  }
  ~Registration() override { hca.keys_.erase(remote_key); }

  Hca& hca;
  const rdma::Zone& zone;
  rdma::Memory memory;
  rdma::Access access;
};

class Hca::Domain final : public rdma::Zone {
 public:
  explicit Domain(Hca& hca) : hca_(hca) {}

  std::unique_ptr<rdma::Region> register_memory(rdma::Memory memory, rdma::Access access) override {
    return std::make_unique<Registration>(hca_, *this, memory, access);
  }
  std::unique_ptr<rdma::Endpoint> create_endpoint(rdma::Id id,
                                                  const rdma::EndpointOptions& options) override {
    return std::make_unique<QueuePair>(hca_, *this, id, options);
  }

 private:
  Hca& hca_;
};

class Hca::Opened final : public rdma::Adapter {
 public:
  explicit Opened(Hca& hca) : hca_(hca) {
    address = std::to_string(hca.lid);
    mtu = protocol::kLargestMtu;
  }

  std::unique_ptr<rdma::Zone> create_zone() override { return std::make_unique<Domain>(hca_); }
  std::unique_ptr<rdma::Listener> listen(rdma::Id id, std::uint16_t port) override {
    return hca_.connections.listen(id, port);
  }

 private:
  Hca& hca_;
};

Hca::Hca(Clock& time, Link& link, std::uint8_t dir, std::uint16_t own_lid, std::uint64_t seed,
         std::deque<rdma::Event>& told)
    : clock(time),
      lid(own_lid),
      random(seed ^ std::uint64_t{own_lid} << 48),
      events(told),
      connections(*this),
      link_(link),
      dir_(dir),
      next_qp_(0x100 * own_lid) {
  link.attach(dir, *this);
}

protocol::Value Hca::gid_of(std::uint16_t lid) {
  constexpr std::uint64_t kLocallyAssigned = std::uint64_t{0x02} << 56;
  return protocol::Value{0xFE80} << 112 | kLocallyAssigned | lid;
}

std::unique_ptr<rdma::Adapter> Hca::open() { return std::make_unique<Opened>(*this); }

std::uint32_t Hca::add(QueuePair& qp) {
  if (next_qp_ >> protocol::kBthDestqp.bits != 0)
    throw rdma::Failure(rdma::kNoResources, "all QP numbers have been used");
  queue_pairs_[next_qp_] = &qp;
  return next_qp_++;
}

void Hca::remove(std::uint32_t number) {
  queue_pairs_.erase(number);
  for (auto& awake : awake_) awake.erase(number);
}

void Hca::wake(QueuePair& qp) {
  awake_[qp.route.service_level % kDataLanes].try_emplace(qp.number, &qp);
  wake();
}

void Hca::send(Wire packet) {
  outboxes_[protocol::read_field(packet, protocol::kLrhVl)].push_back(std::move(packet));
  wake();
}

// The QPs of a VL take turns, a packet each.
Wire Hca::produce(std::size_t lane) {
  Wire packet;
  if (!outboxes_[lane].empty()) {
    packet = std::move(outboxes_[lane].front());
    outboxes_[lane].pop_front();
  }
  for (auto& awake = awake_[lane]; packet.empty() && !awake.empty();) {
    auto next = awake.upper_bound(last_served_[lane]);
    if (next == awake.end()) next = awake.begin();
    packet = next->second->produce();
    if (packet.empty()) {
      awake.erase(next);
    } else {
      last_served_[lane] = next->first;
    }
  }
  if (packet.empty() || protocol::read_field(packet, protocol::kLrhDlid) != lid) return packet;
  // A packet to this port itself never reaches the link.
  constexpr std::uint64_t kLoopbackNs = 300;
  clock.after(kLoopbackNs, [this, packet] {
    receive(packet);
    wake();
  });
  wake();
  return {};
}

void Hca::receive(Wire packet) {
  const Arrival arrival(packet);
  if (arrival.get(protocol::kLrhDlid) != lid) return;
  const std::uint32_t number = arrival.get(protocol::kBthDestqp);
  if (const auto found = queue_pairs_.find(number); found != queue_pairs_.end())
    return found->second->receive(arrival);
  if (number == CmMessage::kQp && CmMessage::is_one(arrival))
    connections.receive(CmMessage(std::move(packet)));
}

std::optional<rdma::Memory> Hca::reach(const rdma::Zone& zone, std::uint32_t key,
                                       std::uint64_t address, std::uint32_t bytes,
                                       rdma::Access needed) const {
  if (bytes == 0) return rdma::Memory();
  const auto found = keys_.find(key);
  if (found == keys_.end()) return std::nullopt;
  const Registration& region = *found->second;
  const std::uint64_t offset = address - region.address;
  if (&region.zone != &zone || offset > region.memory.size() ||
      bytes > region.memory.size() - offset || (needed.remote_read && !region.access.remote_read) ||
      (needed.remote_write && !region.access.remote_write)) {
    return std::nullopt;
  }
  return region.memory.subspan(offset, bytes);
}

}  // namespace ibscope::sim::network
