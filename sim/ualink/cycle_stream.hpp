#pragma once

#include <string>

#include "traffic/packet_stream.hpp"
#include "ualink/cycle.hpp"

// A tapped port on its way from a process that runs a pod to one that records: first a cycle that
// tells the time, then the others, then the pod's report.
namespace ibscope::sim {

void send_cycle(PacketSender& sender, const Cycle& cycle);
// It ends the stream.
void send_report(PacketSender& sender, std::string_view report);

class CycleReceiver {
 public:
  explicit CycleReceiver(int socket) : socket_(socket) {}

  // Once. This object must outlive it.
  std::unique_ptr<CycleSource> cycles();
  // Passes over the cycles that are left. Empty if the sender ended without one.
  std::string report();
  [[nodiscard]] TapFacts facts() const { return {.from_reset = from_reset_}; }

 private:
  class Source;

  const Cycle* next();

  int socket_;
  std::optional<PacketReceiver> packets_;
  Cycle cycle_;
  std::string report_;
  bool from_reset_ = false;
  bool has_ended_ = false;
  bool is_whole_ = false;
};

}  // namespace ibscope::sim
