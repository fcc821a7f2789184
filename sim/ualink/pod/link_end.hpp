#pragma once

#include <list>

#include "ualink/pod/world.hpp"

namespace ibscope::sim::pod {

// Of one way of a link.
struct LinkCounts {
  std::uint64_t tx_flits = 0;  // With replays, and those that only acknowledge
  std::uint64_t rx_flits = 0;  // With a good CRC
  std::uint64_t crc_errors = 0;
  std::uint64_t replays = 0;
  std::uint64_t timeouts = 0;  // Replays that the receiver did not ask for
  std::uint64_t replayed_flits = 0;
  std::uint64_t tl_flits = 0;
  std::uint64_t messages = 0;
  std::uint64_t backlog = 0;  // What waits for this link, in TL flits
  std::uint64_t peak_backlog = 0;
  Picoseconds waited = 0;  // By all its messages
};

// TL, DL and PCS at one end of a link: credits, packing, CRC, and go-back-N.
class LinkEnd {
 public:
  LinkEnd(World& world, std::uint32_t port, Way way);

  static void connect(LinkEnd& one, LinkEnd& other) {
    one.peer_ = &other;
    other.peer_ = &one;
  }

  // From now on it counts as waiting for this link, wherever it is kept.
  void expect(Message& message);
  void offer(Message message);
  [[nodiscard]] std::uint32_t queued(std::uint32_t lane) const { return lanes_[lane].queued; }
  // The message has left the buffer that it arrived in.
  void release(const Message& message);

  std::function<void(const Message&)> on_packed;
  std::function<void(Message&)> on_arrival;
  LinkCounts counts;  // Of what this end sends

 private:
  friend World;

  struct Lane {
    std::list<Message> queue;
    std::uint32_t queued = 0;
    std::uint32_t credit = 0;
  };

  void wake() {
    if (!std::exchange(will_transmit_, true)) world_.woken_links.push(this, 0);
  }
  void transmit();
  bool fill(Flit& flit);
  bool pack_one(Lane& lane, Packer& packer);
  void put_on_wire(Flit& flit, bool is_replay);
  void receive(const Flit& flit);
  void take_acknowledgement(const Flit& flit);
  void ask_for_replay();
  void start_replay();
  void restart_timer();
  void check_timer();

  World& world_;
  std::uint32_t port_;
  std::uint32_t switch_;
  Way way_;
  LinkEnd* peer_ = nullptr;

  std::array<Lane, kLanes> lanes_;
  std::array<std::uint16_t, kLanes> freed_{};
  std::uint32_t first_lane_ = 0;
  bool will_transmit_ = false;

  std::list<Flit> unacknowledged_;
  std::list<Flit>::iterator replaying_ = unacknowledged_.end();
  std::uint16_t last_sent_ = upli::kLastSequenceNumber;
  Picoseconds deadline_ = 0;
  Picoseconds alarm_ = UINT64_MAX;
  std::uint32_t timeouts_in_a_row_ = 0;

  std::uint16_t last_received_ = upli::kLastSequenceNumber;
  bool owes_acknowledgement_ = false;
  bool owes_replay_request_ = false;
  bool awaits_replay_ = false;

  Process timer_{[this] { check_timer(); }};
};

}  // namespace ibscope::sim::pod
