#pragma once

#include "kernel/kernel.hpp"
#include "ualink/pod/pod.hpp"
#include "ualink/pod/port.hpp"
#include "ualink/pod/switch.hpp"

namespace ibscope::sim::pod {

struct Pod::Parts {
  static constexpr std::size_t kRecent = 200;

  struct Finished {
    Transaction transaction;
    std::uint16_t src, dst, tag;
    std::uint8_t status;
  };
  struct Times {
    double total = 0;
    Picoseconds longest = 0;
  };

  explicit Parts(const Parameters& parameters);
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() { kernel.select(); }

  void note(const Transaction& transaction, const Message& response);
  // Since credits may have been withheld until now.
  void follow_faults();
  Interface& tapped() { return ports[tap.port].interface(tap.side); }

  Kernel kernel;
  World world;
  std::deque<Accelerator> accelerators;
  std::deque<Switch> switches;
  std::deque<Port> ports;
  TapPlace tap;
  Process fault_timer{[this] { follow_faults(); }};

  Picoseconds time = 0;  // When it last stopped, or something completed
  Picoseconds last_completion = 0;
  std::function<bool()> is_done;
  std::uint64_t failed = 0;
  std::array<Times, kLayerNames.size()> layers;
  std::deque<Finished> recent;  // Of those that passed the tap
};

}  // namespace ibscope::sim::pod
