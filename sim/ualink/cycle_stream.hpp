#pragma once

#include <string>

#include "traffic/channel.hpp"
#include "ualink/cycle.hpp"

// A tapped port on its way from a process that runs a pod to one that records: first a cycle that
// tells the time, then the others, then the pod's report.
namespace ibscope::sim {

inline void send_cycle(Channel& recorder, const Cycle& cycle) {
  recorder.queue(MessageType::kCycle, bytes_of(cycle));
}

class CycleReceiver {
 public:
  explicit CycleReceiver(Channel& source) : source_(source) {}

  // Once. This object must outlive it.
  std::unique_ptr<CycleSource> cycles();
  // Passes over the cycles that are left. Empty if the sender ended without one.
  std::string report();
  [[nodiscard]] TapFacts facts() const { return {.from_reset = from_reset_}; }

 private:
  class Source;

  const Cycle* next();

  Channel& source_;
  Cycle cycle_;
  std::string report_;
  bool from_reset_ = false;
  bool is_streaming_ = false;
};

}  // namespace ibscope::sim
