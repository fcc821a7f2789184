#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "link/link_options.hpp"
#include "rdma/network/arbiter.hpp"
#include "rdma/network/clock.hpp"
#include "rdma/network/faults.hpp"

namespace ibscope::sim::network {

using Wire = std::vector<std::uint8_t>;  // A data packet, from LRH to VCRC

// What is at one end of a link.
class Node {
 public:
  virtual ~Node() = default;
  // The next packet for a VL. Empty if there is none; call Link::wake() when that changes.
  virtual Wire produce(std::size_t lane) = 0;
  // Only packets that came whole.
  virtual void receive(Wire packet) = 0;
};

// Both directions of the link layer: credits, arbitration, training, and the faults in between.
class Link {
 public:
  Link(Clock& clock, LinkSpeed speed, std::uint64_t seed);

  void attach(std::uint8_t dir, Node& sender) { sides_[dir].node = &sender; }
  void wake(std::uint8_t dir);
  // Sends a packet ahead of the adapters' own. It takes no credit, and only the tap gets it.
  void inject(std::uint8_t dir, Wire packet);
  // Has both ends tell their credits on all VLs.
  void owe_updates();
  [[nodiscard]] LinkSpeed speed() const { return speed_; }
  // Whether anything but credits is on its way.
  [[nodiscard]] bool is_busy() const { return clock_.now() < busy_until_ns_; }

  Faults faults;
  Arbitration arbitration;
  // Gets each packet and training set as it starts, with the clock's time.
  std::function<void(const Packet&)> tap;

 private:
  struct Queued {
    Wire bytes;
    bool is_spared = false;  // A fault has had its turn
  };
  // Counts of blocks do not wrap here, only on the wire.
  struct Lane {
    std::deque<Queued> queue;
    std::uint32_t sent = 0;
    std::uint32_t limit = 0;
    // For the other direction.
    std::uint32_t received = 0;
    std::uint32_t granted = 0;
    std::uint64_t withheld_until_ns = 0;
    std::optional<Timer> withholding;
    bool owes_update = true;
  };
  struct Side {
    Node* node = nullptr;
    PerLane<Lane> lanes;
    Arbiter arbiter;
    std::deque<Packet> training;
    std::deque<Wire> injected;
    bool is_awake = false;
    std::uint64_t free_ns = 0;
  };

  void transmit(std::uint8_t dir);
  bool send_update(std::uint8_t dir);
  bool send_data(std::uint8_t dir);
  bool survives(Packet& packet, std::size_t lane);
  // Gives the time until the packet has arrived.
  std::uint64_t occupy_wire(Packet& packet);
  void put_on_wire(Packet packet);
  void arrive(Packet packet);
  void withhold(Lane& lane, std::uint64_t duration_ns);
  void retrain(std::uint32_t lanes, std::uint64_t duration_ns);

  Clock& clock_;
  LinkSpeed speed_;
  std::uint32_t full_width_;
  std::array<Side, hw::kDirections> sides_;
  std::uint64_t busy_until_ns_ = 0;
  Timer updates_;
  Timer repair_;
};

}  // namespace ibscope::sim::network
