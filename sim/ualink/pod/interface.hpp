#pragma once

#include <list>

#include "ualink/cycle.hpp"
#include "ualink/pod/world.hpp"

namespace ibscope::sim::pod {

// One UPLI, cycle by cycle: both its ends, and the credits between them. After reset the senders
// have none, and the receivers return them all.
class Interface {
 public:
  Interface(World& world, std::uint32_t port);

  void send(Message message);
  // The receiver has room again for what the message took.
  void release(const Message& message);
  void wake();

  std::function<void(const Message&)> on_first_beat;  // Before it has new loans
  std::function<void(Message&)> on_last_beat;
  std::function<void(const Cycle&)> tap;

 private:
  friend World;

  using Accounts = std::array<std::uint32_t, kVcs + 1>;
  struct Credits {
    Accounts held{};  // By the sender
    Accounts owed{};  // By the receiver
    std::uint32_t all_owed = 0;
    std::uint8_t turn = 0;
  };
  // Requests with their data, or one kind of response. A message's beats follow each other.
  struct Pipe {
    std::array<std::list<Message>, kVcs> queues;
    std::uint32_t queued = 0;
    std::list<Message> sending;
    std::uint32_t beat = 0;
    std::uint8_t turn = 0;
  };

  Credits& credits(upli::Channel channel) { return credits_[static_cast<std::size_t>(channel)]; }
  void tick(std::uint64_t edge);
  [[nodiscard]] std::optional<std::array<Loan, 2>> loans_for(const Message& message);
  bool start(Pipe& pipe);
  bool send_beat(Pipe& pipe);
  bool return_credits(upli::Channel channel);

  World& world_;
  std::uint32_t port_;
  std::array<Credits, upli::kChannels.size()> credits_;
  std::array<Pipe, 3> pipes_;
  std::uint64_t next_edge_ = 0;
  bool will_tick_ = false;
  std::unique_ptr<Cycle> wires_;  // While it is tapped
};

}  // namespace ibscope::sim::pod
