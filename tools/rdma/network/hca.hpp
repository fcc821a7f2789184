#pragma once

#include <map>

#include "rdma/network/connections.hpp"

namespace ibscope::sim::network {

// A channel adapter with one port.
class Hca final : public Node {
 public:
  static constexpr std::uint32_t kUsualMtu = 1024;
  static constexpr std::uint8_t kUsualAckTimeout = 10;

  // It sends in the direction `dir`.
  Hca(Clock& time, Link& link, std::uint8_t dir, std::uint16_t own_lid, std::uint64_t seed,
      std::deque<rdma::Event>& told);

  static protocol::Value gid_of(std::uint16_t lid);
  std::unique_ptr<rdma::Adapter> open();

  Wire produce(std::size_t lane) override;
  void receive(Wire packet) override;
  // Ahead of what the QPs have.
  void send(Wire packet);
  // It may have something to send.
  void wake(QueuePair& qp);

  // Gives its number.
  std::uint32_t add(QueuePair& qp);
  void remove(std::uint32_t number);
  // The memory that a request names, if its key is good for that.
  [[nodiscard]] std::optional<rdma::Memory> reach(const rdma::Zone& zone, std::uint32_t key,
                                                  std::uint64_t address, std::uint32_t bytes,
                                                  rdma::Access needed) const;

  Clock& clock;
  const std::uint16_t lid;
  Random random;
  std::deque<rdma::Event>& events;
  Connections connections;

 private:
  struct Registration;
  class Domain;
  class Opened;

  void wake() { link_.wake(dir_); }

  Link& link_;
  std::uint8_t dir_;
  std::map<std::uint32_t, QueuePair*> queue_pairs_;
  std::map<std::uint32_t, const Registration*> keys_;
  PerLane<std::deque<Wire>> outboxes_;
  PerLane<std::map<std::uint32_t, QueuePair*>> awake_;
  PerLane<std::uint32_t> last_served_{};
  std::uint32_t next_qp_;
  std::uint32_t regions_ = 0;
};

}  // namespace ibscope::sim::network
