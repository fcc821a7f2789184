#pragma once

#include "ualink/pod/accelerator.hpp"
#include "ualink/pod/interface.hpp"
#include "ualink/pod/link_end.hpp"

namespace ibscope::sim::pod {

// An accelerator's port: two interfaces, and its end of the link to a switch.
class Port {
 public:
  Port(World& world, std::uint32_t number, Accelerator& accelerator);

  Interface& interface(Side side) { return side == Side::kOriginator ? originator_ : completer_; }

  LinkEnd link;

 private:
  friend World;

  void mark(const Message& message) { world_.ledger.mark(message, switch_, now()); }
  void end_on_originator(Message& message);
  void end_on_completer(Message& message);
  void pass_to_link(Message& message);
  void pass_to_upli(Message& message);
  void execute(const Message& request);

  World& world_;
  std::uint32_t number_;
  std::uint32_t switch_;
  Accelerator& accelerator_;
  Interface originator_;
  Interface completer_;
  DelayLine<Message> memory_;
};

}  // namespace ibscope::sim::pod
