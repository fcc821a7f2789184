#include "ualink/pod/port.hpp"

namespace ibscope::sim::pod {

Port::Port(World& world, std::uint32_t number, Accelerator& accelerator)
    : link(world, number, Way::kUp),
      world_(world),
      number_(number),
      switch_(number % world.parameters.switches),
      accelerator_(accelerator),
      originator_(world, number),
      completer_(world, number),
      memory_([this](const Message& request) { execute(request); }) {
  link.on_packed = [this](const Message& message) {
    (message.is_request() ? originator_ : completer_).release(message);
  };
  link.on_arrival = [this](Message& message) {
    world_.from_links.push({this, std::move(message)}, world_.parameters.tl_delay);
  };
  originator_.on_first_beat = [this](const Message& message) {
    if (message.is_request()) mark(message);
  };
  // A request keeps its room in the completer until its response leaves.
  completer_.on_first_beat = [this](const Message& message) {
    if (!message.is_request()) completer_.release(message);
  };
  originator_.on_last_beat = [this](Message& message) { end_on_originator(message); };
  completer_.on_last_beat = [this](Message& message) { end_on_completer(message); };
}

void Port::end_on_originator(Message& message) {
  mark(message);
  if (message.is_request())
    return world_.to_links.push({this, std::move(message)}, world_.parameters.tl_delay);
  link.release(message);
  originator_.release(message);
  world_.ledger.close(message, switch_);
}

void Port::end_on_completer(Message& message) {
  mark(message);
  if (!message.is_request())
    return world_.to_links.push({this, std::move(message)}, world_.parameters.tl_delay);
  link.release(message);
  const Fault* const slow = world_.faults.strike(Fault::Type::kSlow, number_);
  memory_.push(std::move(message),
               world_.parameters.memory_delay + (slow != nullptr ? slow->delay : 0));
}

void Port::pass_to_link(Message& message) {
  link.expect(message);
  link.offer(std::move(message));
}

void Port::pass_to_upli(Message& message) {
  mark(message);
  Interface& next = message.is_request() ? completer_ : originator_;
  next.send(std::move(message));
}

void Port::execute(const Message& request) {
  mark(request);
  ++world_.ledger.executed;
  const Fault* const error = world_.faults.strike(Fault::Type::kError, number_);
  completer_.send(
      accelerator_.execute(request, error != nullptr ? error->status : std::uint8_t{kSuccess}));
}

}  // namespace ibscope::sim::pod
