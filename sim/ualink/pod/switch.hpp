#pragma once

#include <deque>

#include "ualink/pod/link_end.hpp"

namespace ibscope::sim::pod {

// A crossbar with a port for each accelerator. A message whose output is full blocks those behind
// it in its input buffer, and the inputs that wait for an output take turns.
class Switch {
 public:
  Switch(World& world, std::uint32_t number);

  LinkEnd& link(std::uint32_t accelerator) { return ports_[accelerator].link; }

 private:
  struct Port {
    Port(World& world, std::uint32_t port) : link(world, port, Way::kDown) {}

    LinkEnd link;
    std::array<std::list<Message>, kLanes> inputs;
    std::array<std::list<Port*>, kLanes> waiting;  // For this output
  };
  struct Crossing {
    Port* from;
    Message message;
  };

  void route(Crossing& crossing);
  [[nodiscard]] bool has_room(const Message& message) const;
  void forward_one(Port& from, std::uint32_t lane);
  void forward(Port& from, std::uint32_t lane);
  void refill(Port& output, std::uint32_t lane);

  const Parameters& parameters_;
  std::deque<Port> ports_;
  DelayLine<Crossing> pipeline_{[this](Crossing& crossing) { route(crossing); }};
};

}  // namespace ibscope::sim::pod
