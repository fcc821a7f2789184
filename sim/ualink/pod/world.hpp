#pragma once

#include "ualink/pod/faults.hpp"
#include "ualink/pod/flit.hpp"
#include "ualink/pod/ledger.hpp"
#include "ualink/pod/process.hpp"

namespace ibscope::sim::pod {

class Interface;
class LinkEnd;
class Port;

// What all parts of a pod share. Delays that are the same everywhere have one process for the
// whole pod, since with one for each port, SystemC's scheduler outgrows the cache.
class World {
 public:
  explicit World(const Parameters& chosen);

  // The edge is the next one, or the one after.
  void tick_at(std::uint64_t edge, Interface& interface);

  const Parameters parameters;
  Faults faults;
  Ledger ledger;
  DelayLine<LinkEnd*> woken_links;
  DelayLine<LinkEnd*> busy_links;
  DelayLine<std::pair<LinkEnd*, Flit>> wires;
  DelayLine<std::pair<Port*, Message>> to_links;
  DelayLine<std::pair<Port*, Message>> from_links;

 private:
  void tick();

  std::array<std::vector<Interface*>, 2> due_;  // At even and at odd edges
  std::vector<Interface*> ticking_;
  Process clock_{[this] { tick(); }};
};

}  // namespace ibscope::sim::pod
