#include "ualink/pod/world.hpp"

#include "ualink/pod/port.hpp"

namespace ibscope::sim::pod {

World::World(const Parameters& chosen)
    : parameters(chosen),
      faults(chosen.seed),
      ledger(parameters),
      woken_links([](LinkEnd* link) { link->transmit(); }),
      busy_links([](LinkEnd* link) { link->transmit(); }),
      wires([](auto& one) { one.first->receive(one.second); }),
      to_links([](auto& one) { one.first->pass_to_link(one.second); }),
      from_links([](auto& one) { one.first->pass_to_upli(one.second); }) {}

void World::tick_at(std::uint64_t edge, Interface& interface) {
  if (due_[edge % 2].empty()) clock_.wake_at(edge * parameters.clock);
  due_[edge % 2].push_back(&interface);
}

void World::tick() {
  const std::uint64_t edge = now() / parameters.clock;
  ticking_.swap(due_[edge % 2]);
  for (Interface* const interface : ticking_) interface->tick(edge);
  ticking_.clear();
  if (!due_[(edge + 1) % 2].empty()) clock_.wake_at((edge + 1) * parameters.clock);
}

}  // namespace ibscope::sim::pod
