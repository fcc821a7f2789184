#include "ualink/pod/switch.hpp"

namespace ibscope::sim::pod {

Switch::Switch(World& world, std::uint32_t number) : parameters_(world.parameters) {
  for (std::uint32_t accelerator = 0; accelerator < parameters_.accelerators; ++accelerator) {
    Port& port = ports_.emplace_back(world, parameters_.port(accelerator, number));
    port.link.on_arrival = [this, &port](Message& message) {
      pipeline_.push({&port, std::move(message)}, parameters_.switch_delay);
    };
    port.link.on_packed = [this, &port](const Message& message) { refill(port, message.lane()); };
  }
}

void Switch::route(Crossing& crossing) {
  const std::uint32_t lane = crossing.message.lane();
  std::list<Message>& input = crossing.from->inputs[lane];
  ports_[crossing.message.dst].link.expect(crossing.message);
  input.push_back(std::move(crossing.message));
  if (input.size() == 1) forward(*crossing.from, lane);
}

bool Switch::has_room(const Message& message) const {
  return ports_[message.dst].link.queued(message.lane()) + message.cost() <= parameters_.queue;
}

void Switch::forward_one(Port& from, std::uint32_t lane) {
  Message& message = from.inputs[lane].front();
  LinkEnd& output = ports_[message.dst].link;
  from.link.release(message);
  output.offer(std::move(message));
  from.inputs[lane].pop_front();
}

void Switch::forward(Port& from, std::uint32_t lane) {
  while (!from.inputs[lane].empty()) {
    const Message& head = from.inputs[lane].front();
    std::list<Port*>& waiting = ports_[head.dst].waiting[lane];
    if (!waiting.empty() || !has_room(head)) return waiting.push_back(&from);
    forward_one(from, lane);
  }
}

void Switch::refill(Port& output, std::uint32_t lane) {
  std::list<Port*>& waiting = output.waiting[lane];
  while (!waiting.empty() && has_room(waiting.front()->inputs[lane].front())) {
    Port& from = *waiting.front();
    waiting.pop_front();
    forward_one(from, lane);
    forward(from, lane);
  }
}

}  // namespace ibscope::sim::pod
